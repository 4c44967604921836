const componentKinds = [
  { group: 'apps', kind: 'Deployment' },
  { group: 'v1', kind: 'Service' },
  { group: 'v1', kind: 'ConfigMap' },
];

export const application = {
  pack: 'application',
  title: 'Two Applications that share a database',
  premise:
    'The Applications shop and reports pick their components by label. Deleting an Application deletes none of them.',

  async furnish({ make }) {
    const made = async (kind, name, labels, more) => ({ ...(await make(kind, `store/${name}`, { labels })), ...more });
    const selectors = { shop: { app: 'shop' }, reports: { tier: 'data' } };
    for (const [name, matchLabels] of Object.entries(selectors))
      await make('Application.app.k8s.io', `store/${name}`, { spec: { selector: { matchLabels }, componentKinds } });
    const { shop, reports } = selectors;
    const cast = [
      await made('Deployment.apps', 'frontend', shop, { note: "shop's", goes: true }),
      await made('Service', 'frontend', shop, { note: "shop's", goes: true }),
      await made('ConfigMap', 'prices', shop, { note: "shop's, for now", ends: 'OwnerAlive' }),
      await made('Service', 'database', { ...shop, ...reports }, { note: 'picked by both', ends: 'OwnerAlive' }),
    ];
    const acts = [
      { deed: 'The price list moves to reports.', kubectl: '-n store label configmap prices app- tier=data' },
      { deed: 'The shop closes.', kubectl: '-n store delete application shop' },
    ];
    return { cast, acts };
  },
};
