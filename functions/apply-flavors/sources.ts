import type { Surroundings } from '../../src/engine/function';
import { readWorkload } from '../../src/kinds/workload';
import { type Admission, Kueue } from '../../src/kueue/admission';
import { mayTolerateMore } from '../../src/kueue/workload/demand';
import { TYPES } from '../../src/resource/known-types';
import type { Resource } from '../../src/resource/resource';
import { AdmittedWorkloads, readPins } from './requested';

/** Where written placement came from, and whether that can still be seen. */

export function workloadSource(name: string): string {
  return `${TYPES.workload.kind}/${name}`;
}

export function queueSource(name: string | undefined): string {
  return `${TYPES.localQueue.kind}/${name}`;
}

/** A flavor that the workload could never get does not count, whether or not it is in sight. */
function lacksQueueObjects(admission: Admission): boolean {
  const { queue, demands, requests = [] } = admission;
  const options = requests.flatMap(({ needs }) => needs.flatMap((need) => need.options));
  const lacksFlavor = options.some(({ possible, flavor }) => possible && flavor.missing !== undefined);
  return queue === undefined || demands.length === 0 || lacksFlavor || demands.some(mayTolerateMore);
}

export function outOfSight({ inventory, options }: Surroundings): (resource: Resource, from: string) => boolean {
  const kueue = new Kueue(inventory, options.complete === true);
  const admitted = new AdmittedWorkloads(inventory);
  return (resource, from) => {
    const workload = readWorkload(resource, inventory);
    if (workload === undefined || options.complete === true || admitted.of(workload).length > 0) return false;
    // Placement from a source that is missing gives way to a pin, which is an explicit wish.
    if (readPins(workload, []).size === workload.podSets.length && workload.podSets.length > 0) return false;
    const name = from.slice(from.indexOf('/') + 1);
    if (from === workloadSource(name)) return inventory.find(TYPES.workload, name, resource.namespace).match === 'none';
    if (options.resolve === 'none') return false;
    const admission = kueue.admit(workload);
    if (admission.membership !== undefined) {
      return name === admission.membership.queueName && lacksQueueObjects(admission);
    }
    return name === 'default' && inventory.find(TYPES.localQueue, name, resource.namespace).match === 'none';
  };
}
