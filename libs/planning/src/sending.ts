// Stage 5, sending: commands for the executor, and control messages for the watchers.
import type { Bus } from '#bus';
import { type CommandMessage, type ControlMessage, TOPICS, message } from '#contracts';
import {
  type Database,
  type Outgoing,
  type Sql,
  forgetOldWatchers,
  readLiveWatchers,
  readPolicies,
  readPolicyCluster,
  takeOutgoing,
  takeOutgoingInspections,
  takeOutgoingMarks,
  takeOutgoingRestores,
  takeOutgoingUnsticks,
  takeRelists,
} from '#store';
import { MissingStreams } from './missing-streams.js';

const UIDS_A_COMMAND = 5000;
/** A watcher that lacks something is reminded at most this often. */
const REMIND_AFTER_MS = 10_000;

function commandsFor({ plan, cluster, uids }: Outgoing, now: number): CommandMessage[] {
  return Array.from({ length: Math.ceil(uids.length / UIDS_A_COMMAND) }, (_, i) =>
    message('dev.gleaner.command.delete', now, {
      cluster,
      plan,
      uids: uids.slice(i * UIDS_A_COMMAND, (i + 1) * UIDS_A_COMMAND),
    }),
  );
}

/** Whether the watchers must record Namespaces even where no policy reads them. It can change at any time. */
export class NamespaceLabels {
  constructor(readonly areRead: () => boolean) {}
}

/** Every message is derived from the database, so one that is lost is sent again, and receivers must expect repeats. */
export class Sender {
  private published?: { readonly revision: string; readonly policyCluster?: string; readonly namespaceLabels?: true };
  private remindedAt = -Infinity;
  private readonly missing = new MissingStreams();
  private readonly started: CommandMessage[] = [];

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly labels?: NamespaceLabels,
  ) {}

  get hasPublishedPolicies(): boolean {
    return this.published !== undefined;
  }

  /** Keeps what a turn took from the outbox, so that no turn waits for the bus. */
  addStarted(plans: readonly Outgoing[], now: number): void {
    this.started.push(...plans.flatMap((outgoing) => commandsFor(outgoing, now)));
  }

  /** It tries once. After a failure the plans make no progress, so `sendCommands` sends them again. */
  async sendStarted(): Promise<void> {
    const commands = this.started.splice(0);
    if (commands.length > 0) await this.bus.publish(TOPICS.commands, commands);
  }

  async sendCommands(): Promise<void> {
    const commands = await this.database.unsyncedTransaction(async (sql) => {
      const now = await sql.now();
      const [plans, marks, restores, inspections, unsticks] = await Promise.all([
        takeOutgoing(sql),
        takeOutgoingMarks(sql),
        takeOutgoingRestores(sql),
        takeOutgoingInspections(sql),
        takeOutgoingUnsticks(sql),
      ]);
      return [
        ...plans.flatMap((outgoing) => commandsFor(outgoing, now)),
        ...marks.map((each) => message('dev.gleaner.command.mark', now, each)),
        ...restores.map((restore) => message('dev.gleaner.command.restore', now, restore)),
        ...inspections.map((each) => message('dev.gleaner.command.inspect', now, each)),
        ...unsticks.map((each) => message('dev.gleaner.command.unstick', now, each)),
      ];
    });
    if (commands.length > 0) await this.bus.publish(TOPICS.commands, commands);
  }

  async sendControl(): Promise<void> {
    const messages = await this.database.read((sql) => this.controlMessages(sql));
    if (messages.length > 0) await this.bus.publish(TOPICS.control, messages);
    for (const { type, data } of messages) if (type === 'dev.gleaner.control.policies') this.published = data;
  }

  private async controlMessages(sql: Sql): Promise<ControlMessage[]> {
    const [now, { revision, entries }] = [await sql.now(), await readPolicies(sql)];
    const policyCluster = (await readPolicyCluster(sql))?.cluster;
    const relists = await takeRelists(sql);
    let behind = false;
    if (Math.abs(now - this.remindedAt) >= REMIND_AFTER_MS) {
      this.remindedAt = now;
      const watchers = await readLiveWatchers(sql);
      behind = watchers.some(({ policies }) => policies !== revision);
      relists.push(
        ...watchers.filter(({ catalogueLost }) => catalogueLost).map(({ cluster, watcher }) => ({ cluster, watcher })),
      );
      relists.push(...(await this.missing.requests(sql, watchers)));
      await forgetOldWatchers(sql);
    }
    const messages: ControlMessage[] = relists.map((relist) => message('dev.gleaner.control.relist', now, relist));
    const namespaceLabels = this.labels?.areRead() || undefined;
    const changed =
      revision !== this.published?.revision ||
      policyCluster !== this.published.policyCluster ||
      namespaceLabels !== this.published.namespaceLabels;
    if (revision !== '' && (behind || changed))
      messages.unshift(
        message('dev.gleaner.control.policies', now, {
          revision,
          policies: [...entries],
          ...(policyCluster && { policyCluster }),
          ...(namespaceLabels && { namespaceLabels }),
        }),
      );
    return messages;
  }
}
