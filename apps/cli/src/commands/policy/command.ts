import { Option } from 'commander';
import { type Definition, clusterOptions, policyOptions } from '#options';
import { connectionOptions, from, namespace, output } from '../../options.js';

export const policyCommand: Definition = {
  usage: 'policy',
  description: 'validate, test, preview and suggest policies',
  subcommands: [
    {
      usage: 'validate <file...>',
      description: 'check policy files or folders; - is standard input',
      load: async () => (await import('./action.js')).validate,
    },
    {
      usage: 'test <file...>',
      description: 'run policy tests from files or folders, without a cluster',
      options: [...policyOptions(), output()],
      load: async () => (await import('./action.js')).test,
    },
    {
      usage: 'preview <file>',
      description: 'show what a draft would delete now, beside the policies in force; - is standard input',
      options: [...connectionOptions(), output()],
      load: async () => (await import('./preview.js')).preview,
    },
    {
      usage: 'suggest',
      description: "propose Audit policies from a cluster's labels, annotations and names",
      options: [...clusterOptions(), namespace(), from(), output()],
      load: async () => (await import('./suggest.js')).suggest,
    },
    {
      usage: 'schema',
      description: 'print the JSON Schema of policies, for editors',
      options: [
        new Option('--tests', 'print the schema of policy tests instead'),
        new Option('--windows', 'print the schema of deletion windows instead').conflicts('tests'),
      ],
      load: async () => (await import('./action.js')).schema,
    },
    {
      usage: 'crd',
      description: 'print the OwnershipPolicy and DeletionWindow CRDs, for kubectl apply',
      load: async () => (await import('./action.js')).crd,
    },
  ],
};
