import type { ReactNode } from 'react';
import { unlinkedPruned } from '#contracts';

export const UnlinkedPruned = ({ before }: { before?: string }): ReactNode =>
  before && <p className="foot muted">{unlinkedPruned(before)}</p>;
