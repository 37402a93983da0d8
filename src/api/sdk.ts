import type { Configs, KptFunc, KubernetesObject, Result } from 'kpt-functions';
import type { FunctionName } from '../engine/options';
import type { Reported } from '../engine/report';
import { FUNCTIONS } from '../hosts/catalogue';
import { PLAIN_UTF8 } from '../hosts/encoding';
import { resultOf, runResourceList } from '../hosts/resource-list';
import { toData } from '../yaml/data';
import type { Node } from '../yaml/node';

function sdkResult(reported: Reported): Result {
  const { resourceRef, ...result } = resultOf(reported);
  const { severity } = reported.finding;
  const converted: Result = {
    ...result,
    severity: severity === 'warning' ? 'warn' : severity,
    resourceRef: resourceRef && { ...resourceRef, namespace: resourceRef.namespace ?? '' },
  };
  // The SDK's writer refuses undefined.
  return JSON.parse(JSON.stringify(converted)) as Result;
}

function sdkObject(node: Node): KubernetesObject {
  return toData(node) as unknown as KubernetesObject;
}

function kptFunc(name?: FunctionName): KptFunc {
  const picks = FUNCTIONS.find((fn) => fn.name === name);
  const apply = (configs: Configs): void => {
    const list = {
      apiVersion: 'config.kubernetes.io/v1',
      kind: 'ResourceList',
      items: configs.getAll(),
      functionConfig: configs.getFunctionConfig(),
    };
    const input = {
      name: 'Configs',
      text: JSON.stringify(list),
      encoding: PLAIN_UTF8,
      form: 'resource-list',
      external: false,
    } as const;
    const { processed } = runResourceList(input, [], [{ picks, options: {} }]);
    for (const node of [...processed.changed.values(), ...processed.previews.map((preview) => preview.node)])
      configs.insert(sdkObject(node));
    for (const reported of processed.reported) configs.addResults(sdkResult(reported));
  };
  const usage = picks?.summary ?? FUNCTIONS.map(({ summary }) => summary).join('\n');
  return Object.assign((configs: Configs) => new Promise<void>((resolve) => resolve(apply(configs))), { usage });
}

/** All four functions in order, or those that the function config picks. */
export const propagate: KptFunc = kptFunc();
export const propagatePodMetadata: KptFunc = kptFunc('propagate-pod-metadata');
export const propagateSnapshotMetadata: KptFunc = kptFunc('propagate-snapshot-metadata');
export const applyFlavors: KptFunc = kptFunc('apply-flavors');
export const validateAdmission: KptFunc = kptFunc('validate-admission');
