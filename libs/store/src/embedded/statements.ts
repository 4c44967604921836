import { type PGlite, type Results, messages, parse, protocol } from '@electric-sql/pglite';
import type { Outcome, Statement } from '../routine.js';

const { serialize } = protocol;
const SYNC = serialize.sync();
const RUN = Buffer.concat([serialize.describe({ type: 'P' }), serialize.execute({}), SYNC]);

const outcomeOf = (result: Results | undefined): Outcome => ({
  rows: result?.rows ?? [],
  rowCount: result?.affectedRows ?? 0,
});

/** Runs statements, one at a time. PGlite's own `query` prepares none, and enters Postgres six times for each. */
export class Statements {
  /** The types of each prepared statement's parameters. */
  private readonly prepared = new Map<string, number[]>();

  constructor(private readonly db: PGlite) {}

  async run({ text, values = [], name }: Statement): Promise<Outcome> {
    const { db } = this;
    if (name === undefined)
      return outcomeOf(values.length > 0 ? await db.query(text, values) : (await db.exec(text)).at(-1));
    const types = this.prepared.get(name) ?? (await this.prepare(name, text));
    const texts = values.map((value, i) =>
      value === null || value === undefined ? null : (db.serializers[types[i] ?? 0] ?? String)(value),
    );
    const replies = await this.send(serialize.bind({ statement: name, values: texts }), RUN);
    return outcomeOf(parse.parseResults(replies, db.parsers)[0]);
  }

  private async prepare(name: string, text: string): Promise<number[]> {
    const replies = await this.send(serialize.parse({ name, text }), serialize.describe({ type: 'S', name }), SYNC);
    const types = parse.parseDescribeStatementResults(replies);
    this.prepared.set(name, types);
    return types;
  }

  private send(...parts: Uint8Array[]): Promise<messages.BackendMessage[]> {
    return this.db.execProtocolStream(Buffer.concat(parts), { syncToFs: false });
  }
}
