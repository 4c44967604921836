import type { StreamMessage, Typed } from '#contracts';

const EPOCHS_REMEMBERED = 32;
/** A quiet stream gets a bookmark about once a minute. */
export const LONGEST_QUIET_MS = 120_000;
const LOST = 'messages were lost, and a new list has been asked for';
const DIFFERS = 'what is recorded may differ from the cluster, and a new list has been asked for';
const FOREIGN = 'another cluster now answers under this name';

/** The planner's place in one stream. */
export interface Stream {
  readonly watcher: string;
  readonly epoch: string;
  readonly nextNumber: number;
  /** Their messages are repeats, or come from a watcher that another has taken over from. */
  readonly pastEpochs: readonly string[];
  /** `broken` wants a relist. `ended` waits for the watcher's next epoch. */
  readonly phase: 'listing' | 'watching' | 'broken' | 'ended' | 'stopped';
  /** Whether a list has finished since the stream was last stopped. Until then no verdict may rest on its objects. */
  readonly listed: boolean;
  readonly blind?: string;
  readonly paths: readonly string[];
  readonly listStartedAt: number;
  readonly listCount: number;
  /** When the server last sent a message, not counting a list in progress. */
  readonly heardAt: number;
  /** Why changes since then may have gone unseen, until a list has finished. */
  readonly lapse?: string;
}

export interface Step {
  readonly stream: Stream;
  /** Whether the message's objects are to be taken in. */
  readonly take: boolean;
}

function openEpoch(stream: Stream | undefined, { watcher, epoch }: StreamMessage['data']): Stream {
  return {
    listed: false,
    paths: [],
    listStartedAt: 0,
    listCount: 0,
    heardAt: 0,
    ...stream,
    watcher,
    epoch,
    nextNumber: 0,
    phase: 'ended',
    pastEpochs: stream ? [...stream.pastEpochs, stream.epoch].slice(-EPOCHS_REMEMBERED) : [],
  };
}

function step(known: Stream | undefined, message: StreamMessage, fingerprint: string | undefined): Step {
  const { epoch, number } = message.data;
  if (known?.pastEpochs.includes(epoch)) return { stream: known, take: false };
  const before = known?.epoch === epoch ? known : openEpoch(known, message.data);
  if (number < before.nextNumber) return { stream: before, take: false };

  const stream = { ...before, nextNumber: number + 1 };
  const time = Date.parse(message.time);
  const skip = (change: Partial<Stream>): Step => ({ stream: { ...stream, ...change }, take: false });
  const take = (change: Partial<Stream>): Step => ({ stream: { ...stream, ...change }, take: true });
  const broken = (): Step => skip({ phase: 'broken', blind: LOST });

  if (message.type === 'dev.gleaner.stream.blind') return skip({ phase: 'ended', blind: message.data.reason });
  if (message.type === 'dev.gleaner.stream.stopped') return skip({ phase: 'stopped', listed: false, blind: undefined });
  if (before.blind === FOREIGN && before === known) return skip({});
  if (number > before.nextNumber) return broken();

  switch (message.type) {
    case 'dev.gleaner.list.started':
      if (message.data.fingerprint !== fingerprint) return skip({ phase: 'ended', blind: FOREIGN });
      if (number > 0) return broken();
      return take({
        phase: 'listing',
        paths: message.data.paths,
        listStartedAt: time,
        listCount: 0,
        blind: stream.blind === FOREIGN ? 'its list has not finished' : stream.blind,
      });
    case 'dev.gleaner.list.page':
      return stream.phase === 'listing'
        ? take({ listCount: stream.listCount + message.data.objects.length })
        : broken();
    case 'dev.gleaner.list.finished':
      if (stream.phase !== 'listing' || stream.listCount !== message.data.count) return broken();
      return take({ phase: 'watching', listed: true, blind: undefined, heardAt: stream.listStartedAt });
    case 'dev.gleaner.list.repeated':
      return stream.phase === 'watching' ? take({ listStartedAt: Date.parse(message.data.startedAt) }) : broken();
    case 'dev.gleaner.stream.backups':
      return stream.phase === 'listing' || stream.phase === 'watching' ? take({}) : broken();
    default:
      return stream.phase === 'watching' ? take({ heardAt: time }) : broken();
  }
}

function lapseOf(before: Stream | undefined, after: Stream): string | undefined {
  if (after.phase === 'watching') return undefined;
  if (after.heardAt === 0) return 'it was not watched yet';
  if (after.phase === 'stopped') return 'no policy had it watched';
  return after.blind ?? before?.lapse ?? (before?.watcher === after.watcher ? undefined : 'its watcher was away');
}

/** Follows the last epoch started, drops repeats, and breaks off at a gap. */
export function follow(known: Stream | undefined, message: StreamMessage, fingerprint: string | undefined): Step {
  const next = step(known, message, fingerprint);
  const lapse = lapseOf(known, next.stream);
  return next.stream === known || lapse === next.stream.lapse ? next : { ...next, stream: { ...next.stream, lapse } };
}

/**
 * A repeated list counts only if the record, with the list's differences applied, has the list's digest. It ends no
 * blindness: what is in doubt needs a whole list.
 */
export function verified(stream: Stream, message: Typed<'dev.gleaner.list.repeated'>, digest?: string): Stream {
  if (digest === message.data.digest) return { ...stream, heardAt: stream.listStartedAt };
  return { ...stream, phase: 'broken', blind: DIFFERS, lapse: DIFFERS };
}

/** A stretch in which a stream's changes went unseen. Without `since`, it is all the time before. */
export interface BlindPeriod {
  readonly since?: number;
  readonly until: number;
  readonly reason: string;
}

/** The blind period that a finished list ends, if there was one. It starts at the last watch message. */
export function blindPeriodEndedBy({ heardAt, listStartedAt, lapse }: Stream): BlindPeriod | undefined {
  const reason = lapse ?? (listStartedAt - heardAt > LONGEST_QUIET_MS ? 'no word came from it' : undefined);
  return reason === undefined || heardAt >= listStartedAt
    ? undefined
    : { since: heardAt || undefined, until: listStartedAt, reason };
}
