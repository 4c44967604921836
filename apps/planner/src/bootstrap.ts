import { type AccessSettings, openAccess } from '#api';
import { KafkaBus, type KafkaSettings, kafkaAccess } from '#bus';
import { EnabledChannels, type NotifyingSettings } from '#notifying';
import { Retention, type RetentionSettings } from '#planning';
import { FileFeed, type PolicyChoice } from '#policy';
import { type Host, keepHeapSmall } from '#runtime';
import { type ListenSettings, type Service, addressOf, checkAddress, serve } from '#service';
import { type DatabaseSettings, awaitDatabase, keepingNumbers } from '#store';
import { PlannerAppModule } from './app.module.js';

export interface PlannerSettings
  extends
    PolicyChoice,
    RetentionSettings,
    KafkaSettings,
    DatabaseSettings,
    AccessSettings,
    NotifyingSettings,
    ListenSettings {}

/** Opens one resource after another, so that a wrong setting is reported before the wait for Postgres. Nest's factories would race. */
export async function bootstrap(settings: PlannerSettings, host: Host): Promise<Service> {
  keepHeapSmall();
  const { log, signal } = host;
  const address = addressOf(settings, host);
  const retention = new Retention(settings);
  const feed = await FileFeed.open(settings, log);
  const access = await openAccess(settings, log, signal);
  const notifications = await EnabledChannels.open(settings);
  await checkAddress(address);
  const group = { id: 'gleaner-planner', commit: true };
  const kafka = await kafkaAccess(settings, 'gleaner-planner', log, signal);
  const database = await awaitDatabase(settings, log, signal);
  host.defer(() => database.close());
  const bus = new KafkaBus({ ...kafka, group, numberClusters: keepingNumbers(database) });
  return serve(PlannerAppModule.forRoot({ log, database, bus, feed, retention, access, notifications }), log, address);
}
