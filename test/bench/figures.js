// What a benchmark reports. It is pure.

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * `values` and `baseline` hold a number for each round. With a baseline, `atLeast` or `atMost` bounds the median of the
 * rounds' ratios, since a round's two sides ran under the same conditions. Without one, it bounds the median value.
 */
export function figure(what, { unit, values, baseline, against, atLeast, atMost }) {
  const judged = baseline ? values.map((value, i) => value / baseline[i]) : values;
  const result = median(judged);
  return {
    what,
    unit,
    value: median(values),
    ...(baseline && { baseline: median(baseline), against, ratio: result }),
    range: [Math.min(...judged), Math.max(...judged)],
    atLeast,
    atMost,
    met:
      (atLeast ?? atMost) === undefined
        ? undefined
        : result >= (atLeast ?? -Infinity) && result <= (atMost ?? Infinity),
  };
}

const shown = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export function lineOf({ what, unit, value, baseline, against, ratio, range, atLeast, atMost, met }) {
  const suffix = ratio === undefined ? '' : 'x';
  const parts = [`  ${what}: ${shown(value)} ${unit}`];
  if (ratio !== undefined) parts.push(`against ${shown(baseline)} for ${against}: ${shown(ratio)}x`);
  if (range[0] !== range[1]) parts.push(`(${shown(range[0])} to ${shown(range[1])})`);
  if (met !== undefined) {
    const target = atLeast === undefined ? `at most ${shown(atMost)}` : `at least ${shown(atLeast)}`;
    parts.push(`· ${target}${suffix}: ${met ? 'met' : 'MISSED'}`);
  }
  return parts.join(' ');
}
