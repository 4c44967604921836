import { appendAudit, openInMemory } from '#store';

export const HOUR_MS = 3_600_000;
export const START = Date.parse('2026-01-31T22:00:00Z');
export const entry = (more) => ({ actor: 'ada', action: 'Pause', outcome: 'Done', ...more });

/** An empty trail for each test, on a clock that the test moves. */
export function useTrail() {
  const trail = {
    now: START,
    run: (text, ...values) => trail.database.read((sql) => sql.rows(text, ...values)),
    append: (...entries) => trail.database.transaction((sql) => appendAudit(sql, entries)),
    /** As someone who can turn the triggers off. */
    tamper: (text) => trail.run(`set local session_replication_role = replica; ${text}`),
    /** One record an hour. */
    async fill(count) {
      for (let i = 0; i < count; i++, trail.now += HOUR_MS) await trail.append(entry({ reason: `r${i}` }));
    },
    async reset() {
      trail.now = START;
      await trail.tamper(
        `delete from audit; delete from audit_base; update audit_head set id = 0, hash = repeat('0', 64);
         delete from count_changes`,
      );
    },
  };
  beforeAll(async () => {
    trail.database = await openInMemory();
    trail.database.clock = () => trail.now;
  });
  beforeEach(trail.reset);
  afterAll(() => trail.database.close());
  return trail;
}
