const KINDS = [
  'wrong deletion',
  'not put back',
  'wrong put-back',
  'leak',
  'missing record',
  'doubled record',
  'false record',
  'missing backup',
  'broken chain',
  'stoppage',
  'memory growth',
  'idle run',
];
const SHOWN_OF_A_KIND = 10;

const row = (count, what) => `${String(count).padStart(8)}  ${what}`;

function tally(words) {
  const each = [...new Set(words)].sort().map((word) => `${words.filter((other) => other === word).length} ${word}`);
  return each.join(', ') || 'none';
}

function memoryLine({ service, early, late, peak, slope, judged }) {
  if (early === undefined) return `  ${service.padEnd(9)} too few samples`;
  const [from, to, most] = [early, late, peak].map(Math.round);
  const figures = `${from} MiB early, ${to} late, ${most} at most; ${slope.toFixed(1)} MiB a minute`;
  return `  ${service.padEnd(9)} ${figures}${judged ? '' : ' (too short to judge)'}`;
}

export function reportOf({ minutes, seed, rate }, result) {
  const { failures, counts, outages, records, folder } = result;
  const ofKind = (kind) => failures.filter((failure) => failure.kind === kind);
  return [
    `Soak of ${minutes} min, seed ${seed}, rate ${rate}. It settled in ${Math.round(result.settlingMs / 1000)} s.`,
    '',
    row(result.moves, `moves, on ${result.lives.length} owners and ${result.dependents.length} dependents`),
    row(outages.length, `kills: ${tally(outages.map(({ target }) => target))}`),
    row(counts.collected, 'objects collected'),
    row(counts.amidKills, 'of them between the middle and the last kill of a service'),
    row(counts.returned, 'of them just after their owner returned'),
    row(counts.back, 'of those are back; the owners of the rest went again at once'),
    row(counts.wanted, 'wanted objects left'),
    row(counts.strays, 'unwitnessed objects not collected, each shown as a stray'),
    row(records.length, `records: ${tally(records.map(({ outcome }) => outcome))}`),
    '',
    'Resident memory, while the services were spared:',
    ...result.memory.map(memoryLine),
    '',
    'Failures:',
    ...KINDS.flatMap((kind) => [
      row(ofKind(kind).length, kind),
      ...ofKind(kind)
        .slice(0, SHOWN_OF_A_KIND)
        .map(({ words, uid }) => row('', `  ${words}${uid ? ` (${uid})` : ''}`)),
    ]),
    '',
    failures.length > 0 ? `FAILED. The logs, the ledger and a dump of the database are in ${folder}` : 'Passed.',
  ].join('\n');
}
