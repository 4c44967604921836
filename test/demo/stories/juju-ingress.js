const INGRESS = 'Ingress.networking.k8s.io';

export const jujuIngress = {
  pack: 'juju-ingress',
  title: 'A renamed Service',
  premise:
    'The Juju application ingress was reconfigured from blog to news. Its charm made a new Service and Ingress, and left the old pair, which still takes traffic.',

  async furnish({ make }) {
    const made = async (kind, name, app, more) => ({
      ...(await make(kind, `web/${name}`, { labels: { 'app.juju.is/created-by': app } })),
      ...more,
    });
    for (const app of ['ingress', 'ingress-extra'])
      await make('StatefulSet.apps', `web/${app}`, { labels: { 'app.kubernetes.io/managed-by': 'juju' } });
    const pair = async (name, more) => [
      await made('Service', `${name}-service`, 'ingress', more),
      await made(INGRESS, `${name}-ingress`, 'ingress', more),
    ];
    const cast = [
      ...(await pair('blog', { note: 'from the old configuration', goes: true })),
      ...(await pair('news', { note: 'from the new one', ends: 'OwnerAlive' })),
      await made('Service', 'wiki-service', 'ingress-extra', {
        note: 'of an application with a similar name',
        ends: 'OwnerAlive',
      }),
    ];
    const wants = 'gleaner.dev/wants=Service/news-service,Ingress/news-ingress';
    const acts = [
      { deed: 'The charm says what it wants now.', kubectl: `-n web annotate statefulset ingress ${wants}` },
    ];
    return { cast, acts };
  },
};
