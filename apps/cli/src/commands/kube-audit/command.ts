import { Option } from 'commander';
import type { Definition } from '#options';
import { connectionOptions, output } from '../../options.js';

export const kubeAuditCommand: Definition = {
  usage: 'kube-audit',
  description: "take in an API server's audit events, to learn who deleted what",
  subcommands: [
    {
      usage: 'import <file...>',
      description: 'read audit logs, plain or gzipped; - is standard input',
      options: [
        new Option('--cluster <name>', 'the cluster whose API server wrote them').makeOptionMandatory(),
        ...connectionOptions(),
        output(),
      ],
      load: async () => (await import('./action.js')).importLogs,
    },
  ],
};
