import type { Agenda } from '#forensics';
import type { Fact } from '#ownership';
import type { ScratchFacts } from './facts.js';
import type { Scratch } from './scratch.js';

const TABLES = `
  drop table if exists agenda;
  create table agenda (time, serial, number, primary key (time, serial), unique (time, number)) without rowid;`;

/** A replay's timers, in its temporary file. */
export class ScratchAgenda implements Agenda {
  next = Infinity;
  private serial = 0;

  constructor(
    private readonly scratch: Scratch,
    private readonly facts: ScratchFacts,
  ) {
    scratch.exec(TABLES);
  }

  add(time: number, fact: Fact): void {
    const { number } = this.facts.entryOf(fact);
    this.scratch.run('insert or ignore into agenda values (?, ?, ?)', time, ++this.serial, number);
    this.next = Math.min(this.next, time);
  }

  *takeNext(): Generator<Fact> {
    for (const [due, last] = [this.next, this.serial]; ;) {
      const [first] = this.scratch.rows<{ time: number; serial: number; number: number }>(
        'select time, serial, number from agenda order by time, serial limit 1',
      );
      this.next = first?.time ?? Infinity;
      if (!first || first.time > due || first.serial > last) return;
      this.scratch.run('delete from agenda where time = ? and serial = ?', first.time, first.serial);
      const { fact } = this.facts.entry(first.number);
      if (fact) yield fact;
    }
  }
}
