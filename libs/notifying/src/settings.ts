import { followFile } from '#runtime';
import { type ConsoleSettings, consoleUrlOf } from '#service';
import { type Endpoint, type WebhookFormat, parseKeys, parseUrl } from './webhook/endpoint.js';
import { Webhooks } from './webhook/webhooks.js';

/** A service without a channel's flag never uses that channel, whatever secrets its environment holds. */
export interface NotifyingSettings extends ConsoleSettings {
  readonly webhookUrl?: string;
  readonly webhookSecret?: string;
  readonly webhookFormat?: WebhookFormat;
  /** The path of the receivers file. */
  readonly receivers?: string;
  readonly kubernetesEvents?: 'on' | 'off';
}

function endpointOf({ webhookUrl, webhookSecret, webhookFormat: format }: NotifyingSettings): Endpoint | undefined {
  if (webhookUrl === undefined || format === undefined) return undefined;
  return {
    format,
    url: parseUrl(webhookUrl, 'GLEANER_WEBHOOK_URL'),
    keys: parseKeys(webhookSecret, format, { secret: 'GLEANER_WEBHOOK_SECRET', slack: '--webhook-format slack' }),
  };
}

function webhooksOf(settings: NotifyingSettings): Webhooks | undefined {
  const [unnamed, path] = [endpointOf(settings), settings.receivers];
  const file = path === undefined ? undefined : followFile({ setting: '--receivers', path });
  return unnamed || file ? new Webhooks({ unnamed, file, consoleUrl: consoleUrlOf(settings) }) : undefined;
}

/** The channels that one process has enabled. */
export class EnabledChannels {
  private constructor(
    readonly webhook: Webhooks | undefined,
    readonly events: boolean,
  ) {}

  /** Checks the settings, and contacts nobody: a receiver that is down must not keep Gleaner from starting. */
  static open(settings: NotifyingSettings): Promise<EnabledChannels> {
    return new Promise((resolve) =>
      resolve(new EnabledChannels(webhooksOf(settings), settings.kubernetesEvents === 'on')),
    );
  }
}
