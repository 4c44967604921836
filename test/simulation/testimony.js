/**
 * What got through to the planner, read off the bus. The rules promise a deletion or a release only for what was
 * seen, so the oracle needs this beside the truth. An epoch counts until a gap, or until another one starts.
 */
export class Testimony {
  #streams = new Map();
  #sightings = new Map();

  /** `{time, heardAt, how, metadata, spec}`, in order. */
  of = (life) => this.#sightings.get(life.uid) ?? [];
  /** The times at which the life's stream was known to be up to date. */
  wordsAbout = ({ cluster, kind }) => this.#streams.get(`${cluster}/${kind}`)?.words ?? [];

  /** For how long in a period the stream may have been watched. It surely was not between a failure and the next list. */
  watchedMs({ cluster, kind }, since, until) {
    const { watches = [] } = this.#streams.get(`${cluster}/${kind}`) ?? {};
    return watches.reduce(
      (sum, { from, to }) => sum + Math.max(0, Math.min(to ?? until, until) - Math.max(from, since)),
      0,
    );
  }

  /** No watcher is left. */
  endWatches(time) {
    for (const { watches } of this.#streams.values()) for (const watch of watches) watch.to ??= time;
  }

  hear({ type, time: stamp, data }, heardAt) {
    if (data.epoch === undefined) return;
    const key = `${data.cluster}/${data.kind}`;
    if (!this.#streams.has(key)) this.#streams.set(key, { epochs: [], words: [], watches: [] });
    const stream = this.#streams.get(key);
    if (!stream.epochs.includes(data.epoch)) Object.assign(stream, { next: 0 }).epochs.push(data.epoch);
    if (stream.epochs.at(-1) !== data.epoch || data.number < stream.next) return;
    if (data.number > stream.next) return void (stream.next = Infinity);
    stream.next++;

    const [time, how] = [Date.parse(stamp), type.split('.').at(-1)];
    const open = stream.watches.findLast(({ to }) => to === undefined);
    if (open && how === 'blind') open.to = time;
    if (!open && how === 'finished') stream.watches.push({ from: stream.startedAt });
    if (how === 'started') stream.startedAt = time;
    else if (how === 'finished') stream.words.push(stream.startedAt);
    else if (how === 'repeated') stream.words.push(Date.parse(data.startedAt));
    else if ((data.object || how === 'progress') && stream.words.at(-1) !== time) stream.words.push(time);
    for (const { metadata, spec } of data.objects ?? (data.object ? [data.object] : [])) {
      if (!this.#sightings.has(metadata.uid)) this.#sightings.set(metadata.uid, []);
      this.#sightings.get(metadata.uid).push({ time, heardAt, how: data.objects ? 'page' : how, metadata, spec });
    }
  }
}
