// The least that the API server takes for each built-in kind that needs more than a name.
export const podSpec = (more) => ({ containers: [{ name: 'main', image: 'none' }], ...more });

/** The body of a Deployment, StatefulSet, ReplicaSet or DaemonSet. `pod` adds to its Pods' spec. */
export const workload = (pod) => ({
  spec: {
    selector: { matchLabels: { app: 'fixture' } },
    template: { metadata: { labels: { app: 'fixture' } }, spec: podSpec(pod) },
  },
});

const job = { spec: { template: { spec: podSpec({ restartPolicy: 'Never' }) } } };
const binding = { roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' } };
const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];

export const defaultBody = (kind, name) =>
  ({
    Pod: { spec: podSpec() },
    Service: { spec: { clusterIP: 'None' } },
    PersistentVolumeClaim: { spec: { accessModes, resources: { requests: size } } },
    PersistentVolume: { spec: { accessModes, capacity: size, csi: { driver: 'example.com', volumeHandle: name } } },
    'Deployment.apps': workload(),
    'StatefulSet.apps': workload(),
    'ReplicaSet.apps': workload(),
    'DaemonSet.apps': workload(),
    'Job.batch': job,
    'CronJob.batch': { spec: { schedule: '@yearly', jobTemplate: job } },
    'Ingress.networking.k8s.io': { spec: { defaultBackend: { service: { name: 'none', port: { number: 80 } } } } },
    'NetworkPolicy.networking.k8s.io': { spec: { podSelector: {} } },
    'RoleBinding.rbac.authorization.k8s.io': binding,
    'ClusterRoleBinding.rbac.authorization.k8s.io': binding,
    'StorageClass.storage.k8s.io': { provisioner: 'example.com/none' },
    'PriorityClass.scheduling.k8s.io': { value: 1 },
  })[kind];
