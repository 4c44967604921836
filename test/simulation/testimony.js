/**
 * What got through to the planner, read off the bus. The rules promise a deletion or a release only for what was
 * seen, so the oracle needs this beside the truth. An epoch counts until a gap, or until another one starts.
 */
export class Testimony {
  #streams = new Map();
  #sightings = new Map();

  /** `{time, heardAt, how, metadata}`, in order. */
  of = (life) => this.#sightings.get(life.uid) ?? [];
  /** The times at which the life's stream was known to be up to date. */
  wordsAbout = ({ cluster, kind }) => this.#streams.get(`${cluster}/${kind}`)?.words ?? [];

  hear({ type, time: stamp, data }, heardAt) {
    if (data.epoch === undefined) return;
    const key = `${data.cluster}/${data.kind}`;
    if (!this.#streams.has(key)) this.#streams.set(key, { epochs: [], words: [] });
    const stream = this.#streams.get(key);
    if (!stream.epochs.includes(data.epoch)) Object.assign(stream, { next: 0 }).epochs.push(data.epoch);
    if (stream.epochs.at(-1) !== data.epoch || data.number < stream.next) return;
    if (data.number > stream.next) return void (stream.next = Infinity);
    stream.next++;

    const [time, how] = [Date.parse(stamp), type.split('.').at(-1)];
    if (how === 'started') stream.startedAt = time;
    else if (how === 'finished') stream.words.push(stream.startedAt);
    else if ((data.object || how === 'progress') && stream.words.at(-1) !== time) stream.words.push(time);
    for (const { metadata } of data.objects ?? (data.object ? [data.object] : [])) {
      if (!this.#sightings.has(metadata.uid)) this.#sightings.set(metadata.uid, []);
      this.#sightings.get(metadata.uid).push({ time, heardAt, how, metadata });
    }
  }
}
