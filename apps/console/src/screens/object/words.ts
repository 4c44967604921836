import type { TreeEdge, TreeNode } from '#contracts';
import type { Label } from '../../words.js';

export const STATE_LABELS: Record<TreeNode['state'], Label> = {
  Live: ['Live', 'green'],
  Terminating: ['Terminating', 'amber'],
  Gone: ['Gone', 'red'],
  Forgotten: ['Forgotten', 'grey'],
  NotYetSeen: ['Not yet seen', 'grey'],
  NeverSeen: ['Never seen', 'amber'],
  Unwatched: ['Not watched', 'violet'],
};

export const linkWords = ({ type, policy }: TreeEdge): string =>
  type === 'Policy' ? `policy ${policy}` : 'ownerReference';
