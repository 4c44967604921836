// Where a replay keeps all that grows with the log, so that its memory does not.
import type { Finding, LoggedEvent } from '#contracts';
import type { Fact, FactStore } from '#ownership';

export interface TimedEvent {
  readonly event: LoggedEvent;
  readonly at: number;
}

/** An object as it is known now. */
export interface Subject {
  readonly id: string;
  readonly cluster: string;
  /** Absent if its cluster was replaced or retired since. */
  readonly fact?: Fact;
}

/** As much of a ruling as is asked for later. */
export interface KeptRuling extends Pick<Finding, 'policy' | 'verdict' | 'message'> {
  readonly recheckAt?: number;
  /** The whole finding, if its reason is `Unused`. */
  readonly unused?: Finding;
}

export interface KeptJudgement {
  readonly rulings: readonly KeptRuling[];
  readonly keys: readonly string[];
}

/** The last judgement of each object, and the queue of those to judge again. */
export interface JudgementStore {
  readonly queued: number;
  /** Queues, in this order, each object and the readers of each key. Those are noted again when they are judged. */
  queue(causes: readonly (Fact | string)[]): Promise<void>;
  /** Takes an object out of the queue, if it is there. */
  unqueue(fact: Fact): boolean;
  /** Takes the queue in order. With `everything`, it goes on to those that have a judgement, and then to the living. */
  stale(everything: boolean): Iterable<readonly Subject[]>;
  subjectOf(fact: Fact): Subject;
  rulingsOn(fact: Fact): readonly KeptRuling[];
  /** Returns the earlier rulings. */
  replace(subject: Subject, judgement: KeptJudgement | undefined): readonly KeptRuling[];
}

/** Objects to look at, at given times. */
export interface Agenda {
  readonly next: number;
  add(time: number, fact: Fact): void;
  /** Those of the earliest time, in the order in which they were added. */
  takeNext(): Iterable<Fact>;
}

export interface RerunStores {
  readonly facts: FactStore;
  readonly judgements: JudgementStore;
  readonly agenda: Agenda;
}

export interface Workspace {
  add(event: TimedEvent): void;
  /** By time, and then as they were added. */
  events(): Iterable<TimedEvent>;
  /** Empty stores, which take the place of any earlier ones. */
  begin(): RerunStores;
}
