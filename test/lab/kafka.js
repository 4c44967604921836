import { createHash, randomBytes } from 'node:crypto';
import { cpSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, cacheFolder } from './cache.js';
import { accepts, despitePortRaces, freePort, LOOPBACK } from './ports.js';
import { cleanEnv, runProcess, startProcess, startServer } from './processes.js';
import { java, kafkaLibs } from './programs.js';
import { startProxy } from './proxy.js';
import { holdFolder } from './resources.js';
import { SHORT_LIVED_JVM } from './short-lived.js';

const JVM = ['-Xms128m', '-Xmx512m', '-XX:+UseSerialGC', '-XX:-UsePerfData', '-Dlog4j2.level=WARN'];

/**
 * One broker that is its own controller. With `proxied`, it advertises the address of `proxy`, so that all of a
 * client's traffic passes there. `settings` are added to server.properties. `listeners` maps the names of more
 * listeners to their protocols; their `addresses` are given by name. `scram` maps users to their passwords.
 */
export const startKafka = async (options = {}) => startBroker(options, await prepareKafka());

/**
 * Starts a broker once, to keep its formatted data folder and the classes that its JVM has loaded. With those, each
 * later start takes a third of the work. Gives the folder that holds them.
 */
export const prepareKafka = async () => {
  const sources = [java(), await kafkaLibs()].map((path) => [realpathSync(path), statSync(path).mtimeMs]);
  const digest = createHash('sha256')
    .update(JSON.stringify([sources, SHORT_LIVED_JVM]))
    .digest('hex');
  return cached(join(cacheFolder(), `kafka-prepared-${digest.slice(0, 12)}`), async (into) => {
    await (await startBroker({}, into, { fills: true })).close('SIGTERM');
  });
};

const startBroker = ({ proxied = false, settings = {}, listeners = {}, scram = {} }, prepared, { fills } = {}) =>
  despitePortRaces(async () => {
    const [command, libs] = [java(), await kafkaLibs()];
    const folder = holdFolder();
    const [port, controller] = [await freePort(), `${LOOPBACK}:${await freePort()}`];
    const proxy = proxied ? await startProxy(port) : undefined;
    const address = proxy?.address ?? `${LOOPBACK}:${port}`;
    const addresses = {};
    for (const name of Object.keys(listeners)) addresses[name] = `${LOOPBACK}:${await freePort()}`;
    const more = Object.entries(addresses).map(([name, each]) => `${name}://${each}`);
    const protocols = Object.entries({ PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...listeners });

    const file = join(folder.path, 'server.properties');
    const properties = {
      'node.id': 1,
      'process.roles': 'broker,controller',
      listeners: [`PLAINTEXT://${LOOPBACK}:${port}`, `CONTROLLER://${controller}`, ...more].join(),
      'advertised.listeners': [`PLAINTEXT://${address}`, ...more].join(),
      'listener.security.protocol.map': protocols.map((pair) => pair.join(':')).join(),
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': `1@${controller}`,
      'log.dirs': join(folder.path, 'data'),
      'log.cleaner.dedupe.buffer.size': 8 << 20,
      'auto.create.topics.enable': false,
      'group.initial.rebalance.delay.ms': 0,
      'offsets.topic.num.partitions': 1,
      'offsets.topic.replication.factor': 1,
      ...settings,
    };
    writeFileSync(
      file,
      Object.entries(properties)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(''),
    );

    const jvm = [...JVM, ...SHORT_LIVED_JVM, `-Djava.io.tmpdir=${folder.path}`, '-cp', join(libs, '*')];
    const options = { log: join(folder.path, 'kafka.log'), cwd: folder.path, env: cleanEnv({ HOME: folder.path }) };
    const format = ['kafka.tools.StorageTool', 'format', `--cluster-id=${randomBytes(16).toString('base64url')}`];
    for (const [name, password] of Object.entries(scram))
      for (const bits of [256, 512])
        format.push('--add-scram', `SCRAM-SHA-${bits}=[name=${name},password=${password}]`);
    const [data, formatted] = [folder.path, prepared].map((each) => join(each, 'data'));
    if (fills || Object.keys(scram).length > 0)
      await runProcess(command, ['-XX:TieredStopAtLevel=1', ...jvm, ...format, '--config', file], options);
    else cpSync(formatted, data, { recursive: true });
    if (fills) cpSync(data, formatted, { recursive: true });
    const classes = `-XX:${fills ? 'ArchiveClassesAtExit' : 'SharedArchiveFile'}=${join(prepared, 'classes.jsa')}`;
    const broker = await startServer(
      () => startProcess(command, [classes, ...jvm, 'kafka.Kafka', file], options),
      () => accepts(port),
    );
    return {
      ...broker,
      address,
      addresses,
      port,
      proxy,
      async close(signal) {
        await proxy?.close();
        await broker.stop(signal);
        folder.remove();
      },
    };
  });
