import type { Notification } from '#contracts';

function viewOf(notification: Notification): [path: string, parameters: Record<string, string>, label: string] {
  if ('plan' in notification) return ['plan', { id: notification.plan.id }, 'Open the plan in the console'];
  if ('cluster' in notification) return ['', {}, 'Open the console'];
  if ('summary' in notification) return ['plans', {}, 'Open the plans in the console'];
  const { cluster, kind, namespace, name, uid } = notification.expiring.objects[0]!;
  const which = notification.expiring.count > 1 ? 'first object' : 'object';
  return ['object', { cluster, kind, ...(namespace && { namespace }), name, uid }, `Open the ${which} in the console`];
}

/** It is made at each attempt and not stored, so it follows a change of --console-url. */
export function linkTo(notification: Notification, consoleUrl: URL): { url: string; label: string } {
  const [path, parameters, label] = viewOf(notification);
  const query = new URLSearchParams(parameters).toString();
  return { url: `${consoleUrl.href}#/${path}${query && `?${query}`}`, label };
}
