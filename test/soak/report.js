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
  'pruned early',
  'not pruned',
  'not from the log',
  'stoppage',
  'memory growth',
  'disk growth',
  'idle run',
];
const SHOWN_OF_A_KIND = 10;
const LEAST_ROWS_SHOWN = 1000;

const row = (count, what) => `${String(count).padStart(8)}  ${what}`;

function tally(words) {
  const each = [...new Set(words)].sort().map((word) => `${words.filter((other) => other === word).length} ${word}`);
  return each.join(', ') || 'none';
}

function growthLine({ what, name, early, late, peak, slope, judged }) {
  if (early === undefined) return `  ${name.padEnd(14)} too few samples`;
  const [from, to, most] = [early, late, peak].map(Math.round);
  const unit = what === 'rows' ? what : 'MiB';
  const figures = `${from} ${unit} early, ${to} late, ${most} at most; ${slope.toFixed(2)} a minute`;
  return `  ${name.padEnd(14)} ${figures}${judged ? '' : ' (too short to judge)'}`;
}

export function reportOf({ minutes, seed, rate, embedded }, result) {
  const { failures, counts, outages, records, folder, growths, histories, judgements = {} } = result;
  const linesOf = (kind, least = 0) =>
    growths.filter(({ what, peak = 0 }) => what === kind && peak >= least).map(growthLine);
  const ofKind = (kind) => failures.filter((failure) => failure.kind === kind);
  return [
    `Soak of ${embedded ? '`gleaner run`' : 'a fleet'} for ${minutes} min, seed ${seed}, rate ${rate}.`,
    `The machine was ${result.cores?.toFixed(2)} cores busy. Gleaner settled in ${Math.round(result.settlingMs / 1000)} s.`,
    '',
    row(result.moves, `moves, on ${result.lives.length} owners and ${result.dependents.length} dependents`),
    row(result.unlinked, 'objects without a link that came and went'),
    row(result.relists, 'relists of Secrets, which stand for those of every kind'),
    row(outages.length, `kills: ${tally(outages.map(({ target }) => target))}`),
    row(counts.collected, 'objects collected'),
    row(counts.amidKills, 'of them between the middle and the last kill of a service'),
    row(counts.returned, 'of them just after their owner returned'),
    row(counts.back, 'of those are back; the owners of the rest went again at once'),
    row(counts.wanted, 'wanted objects left'),
    row(counts.strays, 'unwitnessed objects not collected, each shown as a stray'),
    row(records.length, `records: ${tally(records.map(({ outcome }) => outcome))}`),
    row(histories.linked.length, 'histories of collected objects that must be left were asked for'),
    row(histories.unlinked.length, 'histories of unlinked objects that must be gone were asked for'),
    ...Object.entries(judgements).map(([name, count]) => row(count, `judgements by ${name}, while it was spared`)),
    ...(embedded ? [] : [row(result.pruners, 'processes were seen as the elected pruner')]),
    '',
    'Resident memory, while the services were spared:',
    ...linesOf('memory'),
    '',
    'Disk:',
    ...linesOf('disk'),
    ...linesOf('rows', LEAST_ROWS_SHOWN),
    '',
    'Failures:',
    ...KINDS.flatMap((kind) => [
      row(ofKind(kind).length, kind),
      ...ofKind(kind)
        .slice(0, SHOWN_OF_A_KIND)
        .map(({ words, uid }) => row('', `  ${words}${uid ? ` (${uid})` : ''}`)),
    ]),
    '',
    failures.length > 0 ? `FAILED. The logs, the samples, the ledger and the database are in ${folder}` : 'Passed.',
  ].join('\n');
}
