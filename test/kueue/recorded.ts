import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { releaseFor } from '../../src/kueue/release';
import { BAKED, billionths, DECISIONS, usesTopology } from '../support/recordings';
import { checkItems } from '../support/run';

/** The recordings of every release, each with the objects and options under which it is predicted. */

/** The repository holds a sample of the older releases' lines. This names a folder that has them all. */
const FOLDER = process.env.KRM_PROPAGATE_RECORDINGS ?? join(import.meta.dirname, '../cases/kueue');

function read(name) {
  const lines = readFileSync(join(FOLDER, `${name}.jsonl`), 'utf8').trim();
  return lines.split('\n').map((line) => JSON.parse(line));
}

/**
 * No operator ran in the recordings. The Spark operator's webhook gives an executor without `memory` 1g before Kueue
 * counts it, which adds 3 × 1Gi in this scenario.
 */
function withOperatorDefaults({ id, podSets }) {
  if (id !== 'k0180') return podSets;
  return podSets.map((each) =>
    each.name === 'executor' ? { ...each, usage: { ...each.usage, memory: '15Gi' } } : each,
  );
}

/** Older releases admit these, with an invalid label, a negative request, and a request above its limit. */
export const hasRefusedPods = ({ id }) => ['v0039', 'v0040', 'v0044'].includes(id);

/** The recordings ran with every integration on, which their `config` does not repeat. */
function prepared(scenario) {
  const { config, items, kueue = 'v0.19.2' } = scenario;
  const frameworks = [...releaseFor(kueue).stockIntegrations];
  const type = { apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration' };
  const configuration = config ? [{ ...type, integrations: { frameworks }, ...config }] : [];
  return {
    ...scenario,
    podSets: withOperatorDefaults(scenario),
    kueue,
    everything: [...configuration, ...items],
    options: { kueueVersion: kueue },
  };
}

export const NEWEST = DECISIONS.map(prepared);
export const RESUBMITTED = BAKED.map(prepared);
/** Those in which the nodes could matter: there is a topology, and a second flavor to move on to. */
export const ON_NODES = read('scheduling').filter(({ items }) => {
  const flavors = items.filter(({ kind }) => kind === 'ResourceFlavor');
  return flavors.length > 1 && flavors.some(({ spec }) => spec?.topologyName);
});
export const CLAIMS = read('dra').map(prepared);
export const BY_VERSION = ['v0.14', 'v0.16', 'v0.18', 'v0.19']
  .flatMap((name) => read(`versions/${name}`))
  .map(prepared);

export const predict = ({ everything, options }, items = everything) =>
  checkItems(items, { ...options, complete: true });

/** Kueue evaluates the selectors of a claim's request on the cluster's devices, and we do not. */
function hasCelSelector({ items }) {
  const requests = items.flatMap((item) => item.spec?.spec?.devices?.requests ?? []);
  return requests.some(({ exactly }) => exactly?.selectors);
}

const isManaged = ({ target, kueue }) =>
  !['SparkApplication', 'RayService'].includes(target.kind) || !/^v0\.1[46]\./.test(kueue);

/** The table in `cases/kueue/README.md`. Nothing but the recording decides. */
export function expectedVerdict(scenario) {
  const { outcome, cause, message } = scenario;
  if (hasCelSelector(scenario) && ['too-few-devices', 'selector-error', undefined].includes(cause)) return 'unknown';
  // The recording stopped at a queue object, before a job of a kind that the release does not manage.
  if (outcome === 'rejected' && !isManaged(scenario)) return 'unqueued';
  const hasNodes = scenario.items.some(({ kind }) => kind === 'Node');
  if (outcome === 'admitted') return usesTopology(scenario) && !hasNodes ? 'unknown' : 'admissible';
  if (outcome === 'unmanaged') return cause === 'suspended-and-ignored' ? 'inadmissible' : 'unqueued';
  if (/no topology domains|doesn't allow to fit/.test(message)) return 'unknown';
  if (message?.startsWith('in admission check') || cause === 'inactive-admission-check') return 'admissible';
  return cause.endsWith('-stopped') || message.startsWith('Admission is gated') ? 'held' : 'inadmissible';
}

const signed = (text) => (text.startsWith('-') ? -billionths(text.slice(1)) : billionths(text));

/** Before Kueue read a StatefulSet's template, it named the pod set by a hash. */
export function comparable(podSets) {
  return podSets.map(({ name, count, usage = {}, flavors = {} }) => ({
    name: /^[\da-f]{8}$/.test(name) ? 'main' : name,
    count,
    flavors,
    usage: Object.fromEntries(Object.entries(usage).map(([resource, text]) => [resource, signed(text)])),
  }));
}
