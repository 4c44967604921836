import type { StreamMessage } from '#contracts';

const EPOCHS_REMEMBERED = 32;
const LOST = 'messages were lost, and a new list has been asked for';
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
  /** Whether a list has finished since the stream was last stopped. Until then its objects say nothing. */
  readonly listed: boolean;
  readonly blind?: string;
  readonly paths: readonly string[];
  readonly listStartedAt: number;
  readonly listCount: number;
  /** The last word from the server, not counting a list in progress. */
  readonly heardAt: number;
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

/** Follows the last epoch started, drops repeats, and breaks off at a gap. */
export function follow(known: Stream | undefined, message: StreamMessage, fingerprint: string | undefined): Step {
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
    default:
      return stream.phase === 'watching' ? take({ heardAt: time }) : broken();
  }
}
