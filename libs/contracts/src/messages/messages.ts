import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { catalogue, identifier, labelling, snapshot, timestamp } from '../objects.js';

/** Rises only when a reader of the previous version would misread a message. New fields do not raise it. */
export const MESSAGE_VERSION = 1;

/** A watcher publishes each stream whole at its first list after this long, if not before. */
export const WHOLE_LIST_MS = 12 * 60 * 60_000;

export const TOPICS = {
  events: 'gleaner.events',
  /** Apart from the events, so that no list delays them. The first release sent them among those. */
  heartbeats: 'gleaner.heartbeats',
  commands: 'gleaner.commands',
  control: 'gleaner.control',
} as const;
export type Topic = (typeof TOPICS)[keyof typeof TOPICS];

const cloudEvent = <Type extends string, Data extends z.ZodRawShape>(type: Type, data: Data) =>
  z.object({
    specversion: z.literal('1.0'),
    gleanerversion: z.literal(MESSAGE_VERSION),
    id: z.string(),
    source: z.string(),
    type: z.literal(type),
    /** When the sender saw it. */
    time: timestamp,
    data: z.object(data),
  });

/** `watcher` is the random id of one watcher process. */
const inCluster = { cluster: identifier, watcher: identifier };
/**
 * An epoch's messages are numbered from 0, without gaps. `list.started`, `stream.blind` or `stream.stopped` opens it.
 */
const inStream = { ...inCluster, kind: identifier, epoch: identifier, number: z.int().min(0) };
/** JSON pointers to what the snapshots keep beyond the usual metadata. */
const paths = z.array(z.string());

/** An owner's whole state, encrypted by the watcher. Without `sealed`, it is too large to keep. */
const ownerBackup = z.object({
  uid: identifier,
  keyId: identifier,
  sealed: z.string().optional(),
  /** Its deletion had begun, so an earlier backup is the better one. */
  terminating: z.literal(true).optional(),
});
export type OwnerBackup = z.infer<typeof ownerBackup>;

const streamMessages = [
  /** It is durable before the list is requested. */
  cloudEvent('dev.gleaner.list.started', { ...inStream, fingerprint: identifier, paths }),
  cloudEvent('dev.gleaner.list.page', { ...inStream, objects: z.array(snapshot) }),
  /** `requestedAt` can be well after the start, if the list had to wait for its turn. */
  cloudEvent('dev.gleaner.list.finished', {
    ...inStream,
    count: z.int().min(0),
    paths,
    requestedAt: timestamp.optional(),
  }),
  /**
   * A later list in the same epoch has finished. It differs from what the epoch has published by `objects`, which are
   * new or changed, and by the UIDs that are `gone`. `digest` is the `listDigest` of the whole list.
   */
  cloudEvent('dev.gleaner.list.repeated', {
    ...inStream,
    startedAt: timestamp,
    objects: z.array(snapshot),
    gone: z.array(identifier),
    digest: identifier,
  }),
  cloudEvent('dev.gleaner.object.created', { ...inStream, object: snapshot }),
  cloudEvent('dev.gleaner.object.relabeled', { ...inStream, object: snapshot, before: labelling, after: labelling }),
  cloudEvent('dev.gleaner.object.changed', { ...inStream, object: snapshot }),
  cloudEvent('dev.gleaner.object.deleted', { ...inStream, object: snapshot }),
  /**
   * The owners of a page, or those that have changed. `dropped` are the UIDs to keep no longer, and `left` those that were
   * deleted since the last list.
   */
  cloudEvent('dev.gleaner.stream.backups', {
    ...inStream,
    backups: z.array(ownerBackup),
    dropped: z.array(identifier).optional(),
    left: z.array(identifier).optional(),
  }),
  /** The server said that nothing else has happened. Its number also reveals a lost message before it. */
  cloudEvent('dev.gleaner.stream.progress', inStream),
  /** Only a finished list ends blindness. */
  cloudEvent('dev.gleaner.stream.blind', { ...inStream, reason: z.string() }),
  /** No policy needs the kind, or the cluster no longer serves it. */
  cloudEvent('dev.gleaner.stream.stopped', inStream),
] as const;

const heartbeat = cloudEvent('dev.gleaner.cluster.heartbeat', {
  ...inCluster,
  /** The revision of the policies that the watcher follows, once it has any. */
  policies: identifier.optional(),
  /** `digestOf` the last catalogue that it published. */
  catalogue: identifier.optional(),
  /** Set on the last heartbeat before it stops, so that another watcher can take over at once. */
  leaving: z.literal(true).optional(),
  /** A policy asks for backups of owners in this cluster, and the watcher has no key. */
  noBackupKey: z.literal(true).optional(),
  /** Why the whole cluster cannot be read. */
  blind: z.string().optional(),
});

const clusterMessages = [
  cloudEvent('dev.gleaner.cluster.catalogue', { ...inCluster, fingerprint: identifier, catalogue }),
  heartbeat,
] as const;

/** An OwnershipPolicy or DeletionWindow object. `body` is its JSON without metadata and status, and is left out if it is too large. */
const policyObject = z.object({
  name: identifier,
  uid: identifier,
  generation: z.int32(),
  body: z.string().optional(),
});
export type PolicyObject = z.infer<typeof policyObject>;

/** `reading` is the random id of one list of the OwnershipPolicy objects. */
const inReading = { ...inCluster, fingerprint: identifier, reading: identifier };

const policyMessages = [
  /** It is durable before the list is requested, so the last one started shows no older state than any before it. */
  cloudEvent('dev.gleaner.policies.started', inReading),
  /** All of them, the oldest first. */
  cloudEvent('dev.gleaner.policies.listed', { ...inReading, objects: z.array(policyObject) }),
  cloudEvent('dev.gleaner.policies.deleted', { ...inCluster, uids: z.array(identifier) }),
  cloudEvent('dev.gleaner.policies.unreadable', { ...inCluster, reason: z.string() }),
] as const;

/** The same for the DeletionWindow objects. `installed` is whether the cluster has their CRD. */
const windowMessages = [
  cloudEvent('dev.gleaner.windows.started', inReading),
  cloudEvent('dev.gleaner.windows.listed', { ...inReading, objects: z.array(policyObject), installed: z.boolean() }),
  cloudEvent('dev.gleaner.windows.unreadable', {
    ...inCluster,
    reason: z.string(),
    installed: z.literal(true).optional(),
  }),
] as const;

/** A policy as it travels and is stored. `implied` marks a default pack that nobody asked for by name. */
export const policyEntry = z.object({ document: z.record(z.string(), z.unknown()), implied: z.boolean() });
export type PolicyEntry = z.infer<typeof policyEntry>;

/** Those that the planner has seen of a stream. If the watcher's is not among them, its list may still be on the way. */
const seenEpochs = z.array(identifier);

export const MESSAGES = {
  /** The first release sent heartbeats and policies here too. */
  [TOPICS.events]: z.discriminatedUnion('type', [
    ...streamMessages,
    ...clusterMessages,
    ...policyMessages,
    ...windowMessages,
  ]),
  /** Policies and windows share the heartbeats' order, so a cluster is blind while a change to them cannot be read. */
  [TOPICS.heartbeats]: z.discriminatedUnion('type', [heartbeat, ...policyMessages, ...windowMessages]),
  [TOPICS.commands]: z.discriminatedUnion('type', [
    cloudEvent('dev.gleaner.command.delete', { cluster: identifier, plan: identifier, uids: z.array(identifier) }),
    /** The executor reads what the plan's objects would take along, and deletes nothing. */
    cloudEvent('dev.gleaner.command.inspect', { cluster: identifier, plan: identifier }),
    cloudEvent('dev.gleaner.command.restore', { cluster: identifier, restore: identifier }),
    cloudEvent('dev.gleaner.command.unstick', { cluster: identifier, unstick: identifier }),
    /** The executor works out the marks itself, from live reads. */
    cloudEvent('dev.gleaner.command.mark', { cluster: identifier, uids: z.array(identifier) }),
  ]),
  [TOPICS.control]: z.discriminatedUnion('type', [
    cloudEvent('dev.gleaner.control.policies', {
      revision: identifier,
      policies: z.array(policyEntry),
      /** The cluster whose OwnershipPolicy objects are to be published. */
      policyCluster: identifier.optional(),
      /** Namespaces are watched even where no policy reads them, since their labels choose receivers. */
      namespaceLabels: z.literal(true).optional(),
    }),
    /**
     * For one watcher. With a kind: list it again, or say that it is stopped. With `streams`: the same for each of them.
     * With neither: publish the catalogue again.
     */
    cloudEvent('dev.gleaner.control.relist', {
      ...inCluster,
      kind: identifier.optional(),
      epochs: seenEpochs.optional(),
      streams: z.array(z.object({ kind: identifier, epochs: seenEpochs })).optional(),
    }),
  ]),
};

export type MessageOf<T extends Topic> = z.infer<(typeof MESSAGES)[T]>;
export type EventMessage = MessageOf<typeof TOPICS.events>;
export type UrgentMessage = z.infer<(typeof MESSAGES)[typeof TOPICS.heartbeats]>;
export type CommandMessage = MessageOf<typeof TOPICS.commands>;
export type ControlMessage = MessageOf<typeof TOPICS.control>;
export type Message = EventMessage | CommandMessage | ControlMessage;
export type StreamMessage = z.infer<(typeof streamMessages)[number]>;
export type ClusterMessage = z.infer<(typeof clusterMessages)[number]>;
export type PolicyMessage = z.infer<(typeof policyMessages)[number]>;
export type WindowMessage = z.infer<(typeof windowMessages)[number]>;
export type Typed<Type extends Message['type']> = Extract<Message, { type: Type }>;

export const isStreamMessage = (event: EventMessage): event is StreamMessage => 'epoch' in event.data;

export const isPolicyMessage = (event: EventMessage): event is PolicyMessage =>
  event.type.startsWith('dev.gleaner.policies.');

export const isWindowMessage = (event: EventMessage): event is WindowMessage =>
  event.type.startsWith('dev.gleaner.windows.');

/** Wraps data as a CloudEvent. `time` is in milliseconds since 1970. */
export function message<Type extends Message['type']>(
  type: Type,
  time: number,
  data: Typed<Type>['data'],
): Typed<Type> {
  const { watcher, epoch, number } = data as Partial<StreamMessage['data']>;
  return {
    specversion: '1.0',
    gleanerversion: MESSAGE_VERSION,
    id: epoch === undefined ? randomUUID() : `${epoch}:${number}`,
    source: watcher === undefined || type === 'dev.gleaner.control.relist' ? '/gleaner/planner' : '/gleaner/watcher',
    type,
    time: new Date(time).toISOString(),
    data,
  } as Typed<Type>;
}

/** One kind in one cluster. Kinds hold no slash, so the last one divides the two. */
export const streamKey = (cluster: string, kind: string): string => `${cluster}/${kind}`;

/** The Kafka key: messages with one key keep their order, and the control topic keeps the last of each. */
export function keyOf(message: Message): string {
  if (message.type === 'dev.gleaner.control.policies') return 'policies';
  const kind = 'kind' in message.data ? message.data.kind : undefined;
  return streamKey(message.data.cluster, kind ?? '');
}
