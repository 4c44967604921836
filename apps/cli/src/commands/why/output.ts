import {
  type Approval,
  type AuditRecord,
  type Finding,
  type Lifecycle,
  type PlanStatus,
  type Reason,
  type Rule,
  type Silence,
  type Why,
  counted,
  groupBy,
  toSecond,
} from '#contracts';
import { authorLines, blindPeriodText, deleterText } from '#forensics';
import { approvalWords, describe, lifetimeWords } from '#ownership';
import { styled } from '../../output/text.js';
import { type ShellCommand, beside } from '../../output/wrap.js';

const MARGIN = 14;
/** Of each list, unless the output is wide. */
const MOST_SHOWN = 5;
const DIGEST_SHOWN = 12;

type Line = string | ShellCommand | false | undefined;

export interface WhyStyle {
  readonly wide: boolean;
  /** The flags by which a command reaches the same Gleaner. */
  readonly connection: readonly string[];
}

const verdictText = ({ verdict, reason, policy, message }: Partial<Finding>): string =>
  `${verdict} (${reason}) under policy ${policy}: ${message}`;

function endText({ fate, goneAt, goneAfter, goneVia, deletion, finalizers }: Lifecycle): string {
  if (fate === 'Forgotten')
    return `no longer tracked since ${toSecond(goneAt ?? '')}, when its cluster was replaced or retired`;
  if (fate === 'Present') return 'still exists';
  if (fate === 'NeverSeen') return 'never seen';
  if (fate === 'NotWatched') return 'its kind is not watched';
  const who = deletion ? `, ${deleterText(deletion)}` : '';
  if (fate === 'BeingDeleted')
    return `being deleted${who}${finalizers ? `; waiting for the finalizer ${finalizers.join(', ')}` : ''}`;
  if (goneAt === undefined) return `deleted${who}`;
  const when = goneAfter ? `between ${toSecond(goneAfter)} and ${toSecond(goneAt)}` : toSecond(goneAt);
  return `deleted ${when}${goneVia ? ` (seen in a ${goneVia})` : ''}${who}`;
}

function lifeLines(life: Lifecycle, from: string): Line[] {
  const { object, createdAt, firstSeenAt, deletionBegunAt, cascadeOrphan, successor } = life;
  const early = [createdAt && `created ${toSecond(createdAt)}`, firstSeenAt && `first seen ${toSecond(firstSeenAt)}`];
  return [
    `${describe(object, from)}${object.uid !== undefined && object.name !== undefined ? ` (${object.uid})` : ''}`,
    early.filter(Boolean).join(', '),
    deletionBegunAt && `deletion began ${toSecond(deletionBegunAt)}`,
    endText(life),
    ...authorLines(life),
    cascadeOrphan && 'deleted with --cascade=orphan',
    successor && `replaced by a new object of that name, ${successor.uid}`,
  ];
}

const inOneLine = (value: object): string => JSON.stringify(value, null, 1).replace(/\n */g, ' ');

function ruleLines({ policy, mode, digest, linkIndex, link, expire, unusedFor }: Rule, wide: boolean): Line[] {
  return [
    `${policy}${mode ? `, in ${mode} mode` : ''}, digest ${wide ? digest : digest.slice(0, DIGEST_SHOWN)}`,
    link && `owners[${linkIndex}]: ${inOneLine(link)}`,
    expire && `expire: ${inOneLine(expire)}`,
    unusedFor && `unusedFor: ${unusedFor}`,
  ];
}

function planLines({ id, state, paused, createdAt, finishedAt, message }: PlanStatus): Line[] {
  const times = `created ${toSecond(createdAt)}${finishedAt ? `, finished ${toSecond(finishedAt)}` : ''}`;
  return [`${id}: ${state}${paused ? ', paused' : ''}; ${times}`, message];
}

const approvalLines = ({ actor, time, reason, waived }: Approval, cause?: Reason): Line[] => [
  `by ${actor}${time ? ` at ${toSecond(time)}` : ''}${reason ? `: "${reason}"` : ''}`,
  waived.length > 0 && `a person was asked because ${approvalWords(waived, cause)}`,
];

function recordText({ time, action, outcome, actor, reason, message }: AuditRecord): string {
  // The verdict has said why it was deleted.
  const said = action === 'Delete' && (outcome === 'Intended' || outcome === 'Deleted') ? [] : [reason, message];
  return [`${toSecond(time)} ${action} ${outcome}, by ${actor}`, ...said].filter(Boolean).join(': ');
}

/** With the default packs, most policies are about other kinds, or about lifetimes. */
const FOLDED: Partial<Record<Silence['reason'], string>> = {
  NoLifetime: 'it has no lifetime under these policies',
  Kind: 'these policies do not cover its kind',
};

function silenceLines(silences: readonly Silence[], wide: boolean): Line[] {
  const groups = [...groupBy(silences, ({ reason }) => reason)].filter(
    ([reason, { length }]) => !wide && FOLDED[reason] && length > 2,
  );
  const folded = groups.flatMap(([, alike]) => alike);
  return [
    ...silences.filter((each) => !folded.includes(each)).map(({ policy, message }) => `${policy}: ${message}`),
    ...groups.map(([reason, alike]) => `${FOLDED[reason]}: ${alike.map(({ policy }) => policy).join(', ')}`),
  ];
}

export function whyText(why: Why, { wide, connection }: WhyStyle): string {
  const { lifecycle, restore, proof, containerFinding, object, who } = why;
  const lifetime = (containerFinding ?? why).evidence?.lifetime;
  const run = (words?: readonly string[]): Line => words && { command: [...words, ...connection] };
  const some = <Item>(items: readonly Item[], lines: (item: Item) => Line[], newest = true): Line[] => {
    const shown = wide ? items : newest ? items.slice(-MOST_SHOWN) : items.slice(0, MOST_SHOWN);
    const more = items.length > shown.length && `(${counted(items.length - shown.length, 'other')} with -o wide)`;
    return [...shown.flatMap(lines), more];
  };
  // The summary has given the verdict, which is all that these say.
  const obstacles = why.obstacles.filter(({ type }) => !['Owned', 'NotExpired', 'Veto'].includes(type));
  const sections: [string, Line[]][] = [
    ['Blocked by', obstacles.flatMap(({ message, command }) => [message, run(command)])],
    ['Restore', [restore?.message, run(restore?.command)]],
    ['Object', lifecycle ? lifeLines(lifecycle, '') : []],
    [
      lifecycle?.goneAt && why.fate !== 'DeletedByGleaner' ? 'Last verdict' : 'Verdict',
      [why.verdict && verdictText(why)],
    ],
    ['Lifetime', [lifetime && lifetimeWords(lifetime)]],
    ['Also found', why.otherFindings.map(verdictText)],
    ['Not applied', silenceLines(why.silences, wide)],
    ['Container', [containerFinding && `${describe(containerFinding.object)} was ${verdictText(containerFinding)}`]],
    ['Policy', why.rule ? ruleLines(why.rule, wide) : []],
    ['Owner', some(why.ownerLifecycles, (owner) => lifeLines(owner, object?.cluster ?? ''), false)],
    // Where it is known, the summary has said it.
    ['Who', who?.command ? [who.message, run(who.command)] : []],
    ['Plan', why.planStatus ? planLines(why.planStatus) : []],
    ['Approved', why.approvals.flatMap((approval) => approvalLines(approval, (containerFinding ?? why).reason))],
    [
      'Proof',
      [
        proof &&
          `checked in the cluster at ${proof.readAt}: ${proof.message}; deleted resourceVersion ${proof.resourceVersion}`,
      ],
    ],
    ['Audit trail', some(why.trail, (record) => [recordText(record)])],
    ['Same name', some(why.otherIncarnations, (other) => [`--uid ${other.object.uid}: ${endText(other)}`])],
    [
      'Blind',
      some(why.blindSpells, (period) => [`${period.kind} in cluster ${period.cluster}, ${blindPeriodText(period)}`]),
    ],
    ['Note', why.notes],
  ];
  const body = sections.map(([title, given]) => {
    const lines = given.filter((line): line is string | ShellCommand => Boolean(line));
    return lines.length > 0 ? beside(title.padEnd(MARGIN), lines, wide) : '';
  });
  return [styled('bold', beside('', [why.summary], wide)), body.join('')].filter(Boolean).join('\n');
}
