import { TOPICS, keyOf } from '#contracts';

/** Keeps the order of events within a key, as Kafka does, and promises nothing else. */
export class Bus {
  #partitions = new Map();
  /** The control topic keeps the last policies for a watcher that starts later. */
  policies;
  /** The creation of the object with this UID arrives as a message that says nothing. */
  blanked;

  constructor(world) {
    this.world = world;
  }

  portOf(process) {
    return {
      publish: async (topic, messages) => {
        if (!process.dead) this.#accept(topic, JSON.parse(JSON.stringify(messages)));
        await process.travel();
      },
    };
  }

  #accept(topic, messages) {
    const { faults, random } = this.world;
    const isForPlanner = topic === TOPICS.events || topic === TOPICS.heartbeats;
    const kept = messages.filter(({ data: { cluster, kind } }) => {
      const lossy = isForPlanner ? faults.isOn('events lost', cluster, kind) : faults.isOn('commands lost');
      return !(lossy && random.chance(0.3));
    });
    this.world.count('messages lost', messages.length - kept.length);
    if (isForPlanner) for (const message of kept) this.#partitionOf(topic, message).log.push(this.#arriving(message));
    else if (topic === TOPICS.commands) this.#command(kept);
    else this.#control(kept);
  }

  #arriving(message) {
    const { object, ...data } = message.data;
    if (message.type === 'dev.gleaner.list.repeated')
      this.world.count(`relists with ${data.objects.length + data.gone.length > 0 ? 'some' : 'no'} differences`);
    const isBlanked = object !== undefined && object.metadata.uid === this.blanked;
    return isBlanked ? { ...message, type: 'dev.gleaner.stream.progress', data } : message;
  }

  #partitionOf(topic, message) {
    const [key, { cluster, kind }] = [`${topic} ${keyOf(message)}`, message.data];
    if (!this.#partitions.has(key)) this.#partitions.set(key, { cluster, kind, log: [], offset: 0 });
    return this.#partitions.get(key);
  }

  #command(commands) {
    const { clock, faults, random, services } = this.world;
    const deliver = () => services.running('executor').forEach((executor) => executor.accept(commands));
    clock.after(random.int(1, 300), deliver);
    if (faults.isOn('commands repeated')) clock.after(random.int(1, 8000), deliver);
  }

  #control(messages) {
    this.policies = messages.findLast(({ type }) => type === 'dev.gleaner.control.policies') ?? this.policies;
    this.world.clock.after(50, () => this.world.services.running('watcher').forEach((each) => each.control(messages)));
  }

  /** Feeds a planner until it dies. A batch that it has not acknowledged comes again. */
  async feed(process, planner) {
    const { clock, faults, random, testimony } = this.world;
    for (;;) {
      await clock.sleep(random.int(100, 1200));
      if (process.dead) return;
      const parts = [...this.#partitions.values()]
        .filter(({ cluster, kind, log, offset }) => offset < log.length && !faults.isOn('events held', cluster, kind))
        .map((partition) => {
          const { cluster, kind, log, offset } = partition;
          const repeats = faults.isOn('events repeated', cluster, kind) ? random.int(0, Math.min(offset, 40)) : 0;
          const end = random.chance(0.8) ? log.length : random.int(offset + 1, log.length);
          this.world.count('messages repeated', repeats);
          return { partition, end, messages: log.slice(offset - repeats, end), order: random.next() };
        });
      if (parts.length === 0) continue;
      const messages = parts.sort((a, b) => a.order - b.order).flatMap((part) => part.messages);
      try {
        await planner.take({ messages, unreadable: [] });
      } catch (error) {
        if (process.dead) return;
        throw error;
      }
      for (const { partition, end } of parts) partition.offset = end;
      for (const message of messages) testimony.hear(message, clock.now);
    }
  }
}
