import { compilePolicy } from '#policy';

export const documentWith = (spec = {}, name = 'test') => ({
  apiVersion: 'gleaner.dev/v1alpha1',
  kind: 'OwnershipPolicy',
  metadata: { name },
  spec: { dependents: { kinds: ['ConfigMap'] }, owners: [{ kind: 'Service', name: { label: 'app' } }], ...spec },
});

export const compile = (spec) => compilePolicy({ document: documentWith(spec), implied: false });
export const linkWith = (link) => compile({ owners: [{ kind: 'Widget.example.com', ...link }] }).owners[0];
export const condition = (picks) => linkWith({ picks }).picks;

export const snapshot = ({ metadata, ...body } = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'ns', uid: 'u', labels: {}, annotations: {}, ...metadata },
  ...body,
});

export const scopeOf = (object, owner) => ({ object: snapshot(object), owner: snapshot(owner), namespaceObject: null });

export function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error('nothing was thrown');
}
