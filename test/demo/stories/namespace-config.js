const GROUP = 'redhatcop.redhat.io';

const objectTemplate = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: {{ .Name }}
spec:
  podSelector: {}
`;

export const namespaceConfig = {
  pack: 'namespace-config',
  title: 'A Namespace that opts out',
  premise:
    'The NamespaceConfig isolation generates a NetworkPolicy in each Namespace labelled isolated=true. Its operator marks nothing, so Gleaner reads the template.',

  async furnish({ make, define }) {
    // The operator brings these too, and the pack warns of a kind that is not served.
    for (const kind of ['GroupConfig', 'UserConfig']) await define(`${kind}.${GROUP}`, 'Cluster');
    const labels = { isolated: 'true' };
    await make(`NamespaceConfig.${GROUP}`, 'isolation', {
      spec: { labelSelector: { matchLabels: labels }, templates: [{ objectTemplate }] },
    });
    for (const name of ['sandbox', 'payments']) await make('Namespace', name, { labels });
    const made = async (namespace, more) => ({
      ...(await make('NetworkPolicy.networking.k8s.io', `${namespace}/deny-all`)),
      ...more,
    });
    const cast = [
      await made('sandbox', { note: 'generated', goes: true }),
      await made('payments', { note: 'generated', ends: 'OwnerAlive' }),
      await made('legacy', { note: 'written by hand, in a Namespace that was never selected' }),
    ];
    return { cast, acts: [{ deed: 'One team opts out.', kubectl: 'label namespace sandbox isolated-' }] };
  },
};
