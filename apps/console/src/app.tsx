import type { ReactNode } from 'react';
import { token } from './api/client.js';
import { linkTo } from './links.js';
import { type Place, usePlace } from './location.js';
import { Boundary } from './parts/boundary.js';
import { Page } from './parts/page.js';
import { Shell } from './parts/shell.js';
import { Empty } from './parts/states.js';
import { useTheme } from './parts/theme.js';
import { Audit } from './screens/audit/audit.js';
import { Findings } from './screens/findings.js';
import { ObjectScreen } from './screens/object/object.js';
import { Overview } from './screens/overview/overview.js';
import { PlanScreen } from './screens/plan/plan.js';
import { Plans } from './screens/plans/plans.js';
import { Policies } from './screens/policies/policies.js';
import { PolicyScreen } from './screens/policies/policy.js';
import { SearchScreen } from './screens/search/search.js';
import { SignIn, SignInByLink } from './screens/sign-in.js';
import { useStored } from './stored.js';

interface Screen {
  readonly Show: (props: { place: Place }) => ReactNode;
  /** The entry of the navigation that it stands under. */
  readonly under?: string;
  /** The parameters that make it another page, rather than another state of the same. */
  readonly identity?: readonly string[];
}

const SCREENS = new Map<string, Screen>([
  ['', { Show: Overview }],
  ['findings', { Show: Findings }],
  ['object', { Show: ObjectScreen, under: 'findings', identity: ['cluster', 'kind', 'namespace', 'name', 'uid'] }],
  ['search', { Show: SearchScreen }],
  ['plans', { Show: Plans }],
  ['plan', { Show: PlanScreen, under: 'plans', identity: ['id'] }],
  ['audit', { Show: Audit }],
  ['policies', { Show: Policies }],
  ['policy', { Show: PolicyScreen, under: 'policies', identity: ['name'] }],
]);

const NotFound = (): ReactNode => (
  <Page title="No such page">
    <Empty title="The link may have been cut short">
      <a href={linkTo('')}>Go to the overview</a>
    </Empty>
  </Page>
);

export function App(): ReactNode {
  useTheme();
  const [place, held] = [usePlace(), useStored(token)];
  if (place.path === 'sign-in') return <SignInByLink offered={place.parameters.token} />;
  if (held === undefined) return <SignIn />;
  const { Show, under = place.path, identity = [] } = SCREENS.get(place.path) ?? { Show: NotFound };
  const page = JSON.stringify([place.path, ...identity.map((name) => place.parameters[name])]);
  return (
    <Shell key={held} section={under} page={page}>
      <Boundary key={page}>
        <Show place={place} />
      </Boundary>
    </Shell>
  );
}
