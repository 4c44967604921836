import type { JudgementStore, KeptJudgement, KeptRuling, Pace, Subject } from '#forensics';
import type { Fact } from '#ownership';
import type { Entry } from './entry-cache.js';
import type { ScratchFacts } from './facts.js';
import { type Scratch, decoded, encoded } from './scratch.js';

/** Each judgement has a `serial` of its own. Their order is that of the queue, and so of a replay's plans and items. */
const TABLES = `
  drop table if exists judgements; drop table if exists readers; drop table if exists queue;
  create table judgements (number integer primary key, serial, rulings, keys);
  create index judgements_in_order on judgements (serial);
  create table readers (key, serial, number, primary key (key, serial)) without rowid;
  create table queue (place integer primary key, number integer unique);`;

const BATCH = { objects: 1000, bytes: 2 ** 22 };
const READERS_A_STATEMENT = 1000;

/** A replay's judgements and its queue, in its temporary file. */
export class ScratchJudgements implements JudgementStore {
  queued = 0;
  private serial = 0;

  constructor(
    private readonly scratch: Scratch,
    private readonly facts: ScratchFacts,
    private readonly pace: Pace,
  ) {
    scratch.exec(TABLES);
  }

  async queue(causes: readonly (Fact | string)[]): Promise<void> {
    const read = new Set(
      this.scratch.list<string>(
        'select json_group_array(value) from json_each(cast(? as text)) j where exists (select 1 from readers r where r.key = j.value)',
        encoded([...new Set(causes.filter((cause) => typeof cause === 'string'))]),
      ),
    );
    const numbers: number[] = [];
    for (const cause of causes)
      if (typeof cause !== 'string') numbers.push(this.facts.entryOf(cause).number);
      else if (read.delete(cause)) {
        this.append(numbers.splice(0));
        await this.queueReaders(cause);
      }
    this.append(numbers);
  }

  unqueue(fact: Fact): boolean {
    const removed = this.scratch.run('delete from queue where number = ?', this.facts.entryOf(fact).number);
    this.queued -= removed;
    return removed > 0;
  }

  *stale(everything: boolean): Generator<Entry[]> {
    const before = this.serial;
    yield* this.inBatches(this.takeQueue());
    if (!everything) return;
    yield* this.inBatches(this.judgedUpTo(before));
    yield* this.inBatches(this.facts.living(), (number) => !this.has(number));
  }

  subjectOf(fact: Fact): Subject {
    return this.facts.entryOf(fact);
  }

  rulingsOn(fact: Fact): readonly KeptRuling[] {
    const text = 'select rulings from judgements where number = ?';
    const [row] = this.scratch.rows<{ rulings: Uint8Array }>(text, this.facts.entryOf(fact).number);
    return row ? decoded(row.rulings) : [];
  }

  replace({ number }: Entry, judgement: KeptJudgement | undefined): readonly KeptRuling[] {
    const { scratch } = this;
    const [earlier] = scratch.rows<{ serial: number; rulings: Uint8Array; keys: Uint8Array }>(
      'select serial, rulings, keys from judgements where number = ?',
      number,
    );
    if (earlier)
      scratch.run(
        'delete from readers where key in (select value from json_each(cast(? as text))) and serial = ?',
        earlier.keys,
        earlier.serial,
      );
    if (judgement) {
      const [serial, rulings, keys] = [++this.serial, encoded(judgement.rulings), encoded(judgement.keys)];
      scratch.run('insert or replace into judgements values (?, ?, ?, ?)', number, serial, rulings, keys);
      scratch.run(
        'insert or ignore into readers select value, ?, ? from json_each(cast(? as text))',
        serial,
        number,
        keys,
      );
    } else if (earlier) scratch.run('delete from judgements where number = ?', number);
    return earlier ? decoded(earlier.rulings) : [];
  }

  private has(number: number): boolean {
    return this.scratch.rows('select 1 from judgements where number = ?', number).length > 0;
  }

  private append(numbers: readonly number[]): void {
    const text = 'insert or ignore into queue (number) select value from json_each(?)';
    if (numbers.length > 0) this.queued += this.scratch.run(text, JSON.stringify(numbers));
  }

  private async queueReaders(key: string): Promise<void> {
    const first = `from readers where key = ?1 order by serial limit ${READERS_A_STATEMENT}`;
    do {
      await this.pace.giveWay();
      this.queued += this.scratch.run(`insert or ignore into queue (number) select number ${first}`, key);
    } while (
      this.scratch.run(`delete from readers where key = ?1 and serial in (select serial ${first})`, key) ===
      READERS_A_STATEMENT
    );
  }

  private *takeQueue(): Generator<number> {
    const first = `from queue order by place limit ${BATCH.objects}`;
    while (this.queued > 0) {
      const numbers = this.scratch.list<number>(`select json_group_array(number) from (select number ${first})`);
      this.queued -= this.scratch.run(`delete from queue where place in (select place ${first})`);
      yield* numbers;
    }
  }

  private *judgedUpTo(last: number): Generator<number> {
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows: { number: number; serial: number }[] = this.scratch.rows(
        `select number, serial from judgements where serial > ? and serial <= ? order by serial limit ${BATCH.objects}`,
        after,
        last,
      );
      for (const { number } of rows) yield number;
      after = rows.at(-1)?.serial;
    }
  }

  /** A batch may be empty, so that the caller can give way. */
  private *inBatches(
    numbers: Iterable<number>,
    isWanted: (number: number) => boolean = () => true,
  ): Generator<Entry[]> {
    let [batch, bytes, seen]: [Entry[], number, number] = [[], 0, 0];
    for (const number of numbers) {
      if (isWanted(number)) bytes += batch[batch.push(this.facts.entry(number)) - 1]!.bytes;
      if (++seen < BATCH.objects && bytes < BATCH.bytes) continue;
      yield batch;
      [batch, bytes, seen] = [[], 0, 0];
    }
    if (batch.length > 0) yield batch;
  }
}
