import type { Option } from 'commander';
import { setting } from './options.js';

export const accessOptions = (): Option[] => [
  setting('--tokens <file>', 'named tokens and groups, with their roles; reloaded when it changes'),
  setting('--kubernetes-auth', 'also accept Kubernetes tokens, with the roles that RBAC gives them'),
  setting('--auth-kubeconfig <file>', "the cluster that reviews those tokens (default: the Pod's)"),
  setting('--auth-context <name>', 'its context (default: the current one)'),
  setting('--auth-audience <audience>', 'accept only Kubernetes tokens that were made for this audience'),
  setting('--console-url <url>', 'where people open the console, for signing in and for links in notifications'),
  setting('--oidc-issuer-url <url>', 'let people sign in at this OpenID Connect provider'),
  setting('--oidc-client-id <id>', "Gleaner's client there; put its secret in GLEANER_OIDC_CLIENT_SECRET"),
  setting('--oidc-scopes <scope,…>', 'what to ask it for (default: email, profile, and groups if it has that)'),
  setting('--oidc-username-claim <claim>', 'the claim that names a person in the audit trail (default: email)'),
  setting('--oidc-groups-claim <claim>', "the claim that lists a person's groups (default: groups)"),
  setting('--oidc-session-length <duration>', 'how long a sign-in lasts (default: 8h)'),
];
