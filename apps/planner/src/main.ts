import { Access, ApiModule } from '#api';
import { KafkaBus } from '#bus';
import { UsageError } from '#contracts';
import { PlanningModule, Retention, type RetentionSettings } from '#planning';
import { FileFeed, type PolicyChoice, PolicyFeed } from '#policy';
import { type Host, type Part, type Service, awaitDatabase, checkAddress, parseAddress, serve } from '#service';
import { Database } from '#store';

export interface PlannerSettings extends PolicyChoice, RetentionSettings {
  readonly brokers: readonly string[];
  readonly databaseUrl: string;
  readonly listen: string;
  readonly token?: string;
}

export async function startPlanner(settings: PlannerSettings, host: Host): Promise<Service> {
  const { log } = host;
  const address = parseAddress(settings.listen);
  const retention = new Retention(settings);
  const feed = await FileFeed.open(settings, log);
  if (settings.token === undefined)
    throw new UsageError(
      "the planner needs the administrator's token; set GLEANER_TOKEN to the output of: openssl rand -hex 24",
    );
  const access = new Access(settings.token);
  const group = { id: 'gleaner-planner', commit: true };
  const bus = new KafkaBus({ brokers: [...settings.brokers], clientId: 'gleaner-planner', log, group });
  await checkAddress(address);
  const database = await awaitDatabase(settings.databaseUrl, log, host.signal);
  host.defer(() => database.close());
  const parts: Part[] = [
    [Database, database],
    [PolicyFeed, feed],
    [Access, access],
    [Retention, retention],
  ];
  return serve({ log, modules: [PlanningModule, ApiModule], parts }, bus, address);
}
