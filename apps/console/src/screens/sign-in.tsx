import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import type { SignInMethods } from '#contracts';
import { ApiError, call, token, whySignedOut } from '../api/client.js';
import { hasAnswer, leaveForProvider, readMethods, returnFromProvider, wantedView } from '../api/session.js';
import { sentence } from '../format.js';
import { linkTo } from '../links.js';
import { replacePlace } from '../location.js';
import { Page } from '../parts/page.js';
import { Brand } from '../parts/shell.js';
import { Failure, Loading, Notice } from '../parts/states.js';

const RETRY_MS = 3000;

/** Keeps a token only once the server has taken it, so that a bad link signs nobody out. */
async function signIn(offered: string): Promise<void> {
  const wrong = new Error(
    'Gleaner does not know that token. A link stops working when the process that printed it stops, and one from a log works once.',
  );
  if (!/^[!-~]+$/.test(offered)) throw wrong;
  const reply = await call('signIn', {}, { as: offered }).catch((error: Error) =>
    Promise.reject(error instanceof ApiError && error.status === 401 ? wrong : error),
  );
  token.set(reply.token ?? offered);
}

function ByProvider({ provider, consoleUrl }: NonNullable<SignInMethods['oidc']>): ReactNode {
  const { mutate, error, isPending } = useMutation({ mutationFn: leaveForProvider });
  // The provider's answer would arrive at another origin, which knows nothing of the attempt.
  if (new URL(consoleUrl).origin !== location.origin)
    return (
      <p>
        To sign in with {provider}, open the console at <a href={consoleUrl + wantedView()}>{consoleUrl}</a>.
      </p>
    );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!isPending) mutate();
      }}
    >
      <Failure error={error} />
      <button className="primary" aria-disabled={isPending}>
        Sign in with {provider}
      </button>
    </form>
  );
}

/** It stands in for whatever view was asked for, which shows once it is done. */
export function SignIn({ failure, onDone }: { failure?: Error; onDone?: () => void }): ReactNode {
  const [typed, setTyped] = useState('');
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn, onSuccess: onDone });
  const methods = useQuery({
    queryKey: ['sign-in methods'],
    queryFn: readMethods,
    refetchInterval: ({ state }) => (state.data ? false : RETRY_MS),
  });
  const [oidc, ended] = [methods.data?.oidc, whySignedOut()];
  return (
    <main className="sign-in">
      <Brand />
      <Page title="Sign in">
        <Failure error={error ?? failure ?? null} />
        {ended && !error && !failure && <Notice tone="amber">{sentence(ended)}</Notice>}
        {oidc && <ByProvider {...oidc} />}
        <form
          onSubmit={(event) => {
            event.preventDefault();
            mutate(typed.trim());
          }}
        >
          <p className="muted">
            {oidc ? 'Or open' : 'Open'} the link that <code>gleaner run</code> printed, or paste{' '}
            <code>GLEANER_TOKEN</code>, a named token or a Kubernetes token.
          </p>
          <label>
            Token
            <input
              type="password"
              required
              autoComplete="off"
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
          </label>
          <button className={oidc ? undefined : 'primary'} aria-disabled={isPending}>
            Sign in
          </button>
        </form>
        <p className="muted">This browser stays signed in until you sign out, or the token or session ends.</p>
      </Page>
    </main>
  );
}

const goOn = (): void => replacePlace(wantedView());

/** For a link that holds a token, and for the way back from the provider. */
export function SignInByLink({ offered }: { offered?: string }): ReactNode {
  const { mutate, error, isPending } = useMutation({
    mutationFn: (given?: string) => (given === undefined ? returnFromProvider() : signIn(given).then(wantedView)),
    onSuccess: replacePlace,
  });
  useEffect(() => {
    if (offered === undefined && !hasAnswer()) return;
    // Out of the address bar at once, where it could be copied or shown.
    replacePlace(linkTo('sign-in'));
    mutate(offered);
  }, [offered, mutate]);
  if (offered === undefined && !hasAnswer() && !isPending) return <SignIn failure={error ?? undefined} onDone={goOn} />;
  return (
    <main className="sign-in">
      <Loading what="Signing in" />
    </main>
  );
}
