// A module loader hook that gives safeguards a switch as the built code is loaded. The product has no such switch.
// `find` and `put` are expressions. A safeguard that only one policy has names that policy.

const PROOF = 'prove(withRecordedReleases(judgement, recorded.get(judgement.fact) ?? judgement), termsOf(items[i]))';
const UNPROVED = "{ outcome: 'Proven', finding: { owners: [], message: 'unproved' }, takes: [] }";

export const MUTANTS = {
  /** The executor believes the plan, whatever the live reads say. */
  'live-proof': {
    file: 'libs/execution/src/deleting/prover.js',
    find: PROOF,
    // A sound proof stays, since it also says what must be backed up.
    put: `[${PROOF}].find(({ outcome }) => outcome === 'Proven') ?? ${UNPROVED}`,
  },
  /** A delete is sent however long it has waited since its proof. */
  'proof-age': {
    file: 'libs/execution/src/deleting/prover.js',
    find: 'this.elapsedMs() - this.readAt(item) <= FRESH_MS',
    put: 'true',
  },
  /** Every owner's reading counts from the end of the slowest in its round. */
  'own-reading': {
    file: 'libs/execution/src/deleting/prover.js',
    find: 'time.round = this.elapsedMs()',
    put: 'time.round = time.answered = this.elapsedMs()',
  },
  /** An object whose owner returned as it was deleted stays deleted. */
  'put-back': {
    file: 'libs/ownership/src/judging/proof.js',
    find: "finding.verdict === 'Owned'",
    put: 'false',
  },
  /** The executor knows only the children that are on record. */
  'walk-up': {
    file: 'libs/execution/src/live-source.js',
    find: 'chains.children.get(uid) ?? []',
    put: '[]',
  },
  /** Outcomes that could not be committed at once are forgotten. */
  'settle-again': {
    file: 'libs/execution/src/deleting/ledger.js',
    find: 'this.unsettled.push({ cluster, results, unsent })',
    put: 'undefined',
  },
  /** A replaced object has another resourceVersion too, so that precondition would mask the loss of the UID's. */
  preconditions: {
    file: 'libs/execution/src/deleting/batch.js',
    find: 'client.delete(item.info, namespace, name, { uid, resourceVersion }, { sendIf, propagation })',
    put: 'client.delete(item.info, namespace, name, {}, { sendIf, propagation })',
  },
  /** A list that breaks off counts as finished. */
  'finished-list': {
    file: 'libs/watching/src/streams/attempt.js',
    find: 'held.waitFor(iterator.next())',
    put: 'held.waitFor(iterator.next().catch(() => ({ done: true })))',
  },
  /** A relist is taken to agree with the record, whatever its digest. */
  'list-digest': {
    file: 'libs/ownership/src/facts/streams.js',
    find: 'digest === message.data.digest',
    put: 'true',
  },
  /** A deleted object counts as unlinked, whatever findings and records name it. */
  'linked-history': {
    file: 'libs/store/src/pruning/sorting.js',
    find: 'sql.rows(UNNAMED, ids, upgradedAfter, time)',
    put: "sql.rows(UNNAMED.replace('else not (', 'else true or ('), ids, upgradedAfter, time)",
  },
  /** A plan's command is sent only once. */
  resending: {
    file: 'libs/store/src/plans/outbox.js',
    find: '-SEND_AGAIN_MS',
    put: '-1e9',
  },
  /** An object that changed after its intent keeps its first backup. */
  'fresh-backup': {
    file: 'libs/execution/src/deleting/ledger.js',
    find: 'intent.version === version',
    put: 'true',
  },
  /** A duration counts from the object's creation, even if it was set long after. */
  'changed-lifetime': {
    file: 'libs/ownership/src/expiry/expiry.js',
    find: 'Math.max(start, setAt) + given.durationMs',
    put: 'start + given.durationMs',
    policy: 'expiring',
  },
  /** An object counts as unused while nothing could have seen a use. */
  'watched-time': {
    file: 'libs/ownership/src/use/unused-time.js',
    find: 'watched.periods',
    put: '[{ since: watched.since, until: Infinity }]',
    policy: 'unused',
  },
  /** Every deletion window is open. */
  windows: {
    file: 'libs/ownership/src/windows/windows.js',
    find: 'closedUntil(window, time) <= time',
    put: 'true',
  },
};

/** The compiler breaks lines where it likes. */
const patternOf = (expression) =>
  new RegExp(
    expression
      .match(/\w+|\S/g)
      .map((token) => token.replace(/\W/, '\\$&'))
      .join('\\s*'),
  );

let chosen;

export function initialize(names) {
  chosen = names;
}

/** One process can try several in turn, since starting it costs more than catching most of them. */
export const switchOff = (name) => (globalThis.safeguardOff = name);

export async function load(url, context, next) {
  const loaded = await next(url, context);
  let { source } = loaded;
  for (const name of chosen) {
    const { file, find, put } = MUTANTS[name];
    if (!url.endsWith(`/dist/${file}`)) continue;
    const parts = String(source).split(patternOf(find));
    if (parts.length !== 2) throw new Error(`dist/${file} must hold "${find}" once; update test/simulation/mutants.js`);
    source = parts.join(`(globalThis.safeguardOff === '${name}' ? ${put} : ${find})`);
  }
  return { ...loaded, source };
}
