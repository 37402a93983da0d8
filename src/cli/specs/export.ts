import type { CommandSpec } from '../flags';

export const EXPORT = {
  usage: '',
  about: "Print a cluster's queues, nodes and Kueue settings, to commit as context.",
  details: [
    'It reads the cluster with kubectl, and prints only the fields that checks use: never a Secret or an environment value. With the export as --context, you can set --complete.',
  ],
  flags: { 'kube-context': { value: 'NAME', about: "The kubeconfig's context to read. Default: the current one." } },
  takesOptions: false,
} as const satisfies CommandSpec;
