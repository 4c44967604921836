import { withNewUids } from '../src/restore/new-uids.js';

test("an owner's new UID replaces the old one in marks and whole values, but not in names or data", () => {
  const objectWith = (uid) => ({
    metadata: {
      name: 'OLD',
      uid: 'own',
      labels: { name: `team-${uid}` },
      annotations: { owner: `{"uid":"${uid}"}` },
      ownerReferences: [{ uid: 'OLD' }],
    },
    spec: { selector: { matchLabels: { name: `team-${uid}` } }, owners: [{ uid }], secretName: 'OLD', path: '/OLD' },
    data: { id: 'OLD' },
  });
  const newUids = new Map(Object.entries({ OLD: 'NEW', own: 'restored' }));
  expect(withNewUids(objectWith('OLD'), newUids)).toEqual(objectWith('NEW'));
});
