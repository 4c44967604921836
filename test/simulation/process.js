/** Each way. The oracle's bound on a reading's length rests on it. */
const LONGEST_TRIP_MS = 20;

/** One life of one service. Everything that it does to the outside goes through `travel`, where it can die. */
export class Process {
  dead = false;
  /** The steps left until it is killed. */
  fuse = Infinity;
  onDeath = [];
  #trips = { at: 0 };

  constructor(world, role) {
    this.world = world;
    this.role = role;
    this.bornAt = world.clock.now;
    this.name = `${role}-${world.moment().step}`;
  }

  kill() {
    if (this.dead) return;
    this.dead = true;
    this.diedAt = this.world.clock.now;
    for (const each of this.onDeath) each();
  }

  /** Calls that leave together arrive in up to three groups, so a crash can fall inside a batch. */
  delay(extraMs = 0) {
    const { clock, random } = this.world;
    if (this.#trips.at !== clock.now) this.#trips = { at: clock.now };
    return (this.#trips[extraMs + random.int(0, 2)] ??= clock
      .sleep(random.int(1, LONGEST_TRIP_MS) + random.int(0, extraMs))
      .then(() => {
        if (--this.fuse > 0 || this.dead || this.world.calm) return;
        this.world.tell(`${this.name} crashes`);
        this.world.count(`crashes of the ${this.role}`);
        this.kill();
      }));
  }

  async travel(extraMs) {
    if (!this.dead) await this.delay(extraMs);
    if (this.dead) throw new Injected('the process is dead');
  }

  /** The real database, behind a connection that can fail before or after a commit. */
  get database() {
    const { database, faults, random } = this.world;
    const suffers = (fault) => faults.isOn(fault, this.role) && random.chance(0.4);
    const call = async (on, method, work) => {
      await this.travel(method !== 'read' && suffers('slow transactions') ? 3000 : 0);
      if (faults.isOn('database away')) throw new Injected('the database is away');
      const result = await on[method](async (sql) => {
        const result = await work(sql).catch((error) => {
          this.world.fail('error', `${this.name}: ${error.stack}`);
          throw error;
        });
        if (suffers('transactions fail')) throw new Injected('the connection broke before the commit');
        return result;
      });
      await this.travel();
      if (suffers('commit replies lost')) throw new Injected('the connection broke after the commit');
      return result;
    };
    const behind = (on) =>
      Object.fromEntries(
        ['read', 'transaction', 'unsyncedTransaction'].map((method) => [method, (work) => call(on, method, work)]),
      );
    return { ...behind(database), routine: behind(database.routine) };
  }
}

export class Injected extends Error {}
