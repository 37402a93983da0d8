import { describe, expect, test } from 'vitest';
import { ADMITTED, BAKED, billionths, DECISIONS, usesTopology } from '../support/recordings';
import { at, checkItems, errorsOf, run } from '../support/run';

const complete = true;

/** The same scenario with no queue stopped. */
function unstopped(items) {
  return items.map((item) => (item.spec?.stopPolicy ? { ...item, spec: { ...item.spec, stopPolicy: 'None' } } : item));
}

/** The table in `cases/kueue/README.md`. */
function expectedVerdict(scenario) {
  const { outcome, cause, items, message } = scenario;
  if (outcome === 'admitted') return usesTopology(scenario) ? 'unknown' : 'admissible';
  if (outcome === 'unmanaged') return cause === 'suspended-and-ignored' ? 'inadmissible' : 'unqueued';
  if (/no topology domains|doesn't allow to fit/.test(message)) return 'unknown';
  if (message?.startsWith('in admission check') || cause === 'inactive-admission-check') return 'admissible';
  if (!cause.endsWith('-stopped')) return 'inadmissible';
  return checkItems(unstopped(items), { complete }).verdict === 'inadmissible' ? 'inadmissible' : 'held';
}

function comparable(podSets) {
  return podSets.map(({ name, count, usage = {}, flavors = {} }) => ({
    name,
    count,
    flavors,
    usage: Object.fromEntries(Object.entries(usage).map(([resource, text]) => [resource, billionths(text)])),
  }));
}

/** The recordings ran with every integration on, which their `config` does not repeat. */
const frameworks = ['batch/job', 'jobset.x-k8s.io/jobset', 'pod'];
const everything = ({ configuration, items }) => [
  ...configuration.map((each) => ({ integrations: { frameworks }, ...each })),
  ...items,
];

test('the recordings are all there', () => {
  expect([DECISIONS.length, BAKED.length]).toEqual([654, 308]);
});

describe.for([
  ['as first submitted', DECISIONS],
  ['with placement written in', BAKED],
])('Kueue decides as predicted, %s', ([, scenarios]) => {
  test.for(scenarios)('$id $topic', (scenario) => {
    const { verdict, podSets, findings } = checkItems(everything(scenario), { complete });
    expect(verdict).toBe(expectedVerdict(scenario));
    const admitted = scenario.outcome === 'admitted';
    expect(admitted ? comparable(podSets) : []).toEqual(admitted ? comparable(scenario.podSets) : []);
    const errors = errorsOf(findings).filter(({ code }) => code !== 'flavors-disagree');
    expect(errors.length > 0, 'there is an error exactly if it is inadmissible').toBe(verdict === 'inadmissible');
    expect(errors.filter(({ line, remedy }) => !line || !remedy)).toEqual([]);
  });
});

describe('an admitted job raises no alarm when one platform object is hidden', () => {
  test.for(ADMITTED)('$id $topic', (scenario) => {
    const alarms = scenario.items.slice(0, -1).flatMap((hidden) => {
      const { verdict, ok, findings } = checkItems(everything(scenario).filter((item) => item !== hidden));
      return verdict === 'inadmissible' || !ok ? [`without ${hidden.kind}: ${errorsOf(findings)[0]?.message}`] : [];
    });
    expect(alarms).toEqual([]);
  });
});

const LEFT_ALONE = ['Deployment', 'StatefulSet', 'LeaderWorkerSet', 'AppWrapper', 'TrainJob'];
const flavorOf = ({ items }, name) =>
  items.find((item) => item.kind === 'ResourceFlavor' && item.metadata.name === name);

describe('the default changes nothing for Kueue', () => {
  test.for(ADMITTED)('$id $topic', (scenario) => {
    const before = checkItems(everything(scenario), { complete });
    const { items, last, findings } = run(everything(scenario), { complete, functions: ['apply-flavors'] });
    expect(checkItems(items, { complete }).workloads).toEqual(before.workloads);

    // A flavor that is the only one possible is written, unless a finding says why not.
    const unwritten = before.podSets.flatMap(({ name, candidates }, index) => {
      const { path } = scenario.podSets[index];
      const explained = findings.some(
        ({ code, message }) =>
          code === 'flavors-disagree' || (message.includes(`"${name}"`) && !message.includes('any of')),
      );
      if (explained || LEFT_ALONE.includes(last.kind)) return [];
      const selector = { ...last.spec.nodeSelector, ...at(last, path)?.nodeSelector };
      const sole = Object.values(candidates).filter((names) => names.length === 1);
      return sole
        .flatMap(([flavor]) => Object.entries(flavorOf(scenario, flavor).spec?.nodeLabels ?? {}))
        .filter(([key, value]) => selector[key] !== value);
    });
    expect(unwritten).toEqual([]);
  });
});

describe('resolve: first keeps the flavors that Kueue chose', () => {
  test.for(ADMITTED)('$id $topic', (scenario) => {
    const { items } = run(everything(scenario), { complete, resolve: 'first', functions: ['apply-flavors'] });
    expect(comparable(checkItems(items, { complete }).podSets)).toEqual(comparable(scenario.podSets));
  });
});

const byText = (list) => list.map((each) => JSON.stringify(each)).sort((a, b) => a.localeCompare(b));

describe('an admitted Workload gives the placement that Kueue wrote', () => {
  const comparableKinds = ADMITTED.filter(
    ({ target }) => !['AppWrapper', 'TrainJob', 'LeaderWorkerSet'].includes(target.kind),
  );
  test.for(comparableKinds.filter(({ checkUpdates }) => !checkUpdates))('$id $target.kind', (scenario) => {
    const { apiVersion, kind, name } = scenario.target;
    // The Workload of a CronJob or a Deployment belongs to a child, so it is handed to the parent here.
    const workload = { apiVersion: 'kueue.x-k8s.io/v1beta2', kind: 'Workload', ...scenario.workload };
    workload.metadata = { ...workload.metadata, ownerReferences: [{ apiVersion, kind, name }] };
    const { last, findings } = run([workload, ...everything(scenario)], { functions: ['apply-flavors'] });
    const disagrees = scenario.unstable?.includes('nodeSelector') === true;
    expect(errorsOf(findings).some(({ code }) => code === 'flavors-disagree')).toBe(disagrees);

    const written = disagrees
      ? []
      : scenario.podSets.filter(({ path }) => at(scenario.items.at(-1), path) !== undefined);
    const ordered = scenario.unstable?.includes('tolerations') !== true;
    const shape = ({ nodeSelector = {}, tolerations = [] }) => ({
      nodeSelector,
      tolerations: ordered
        ? tolerations
        : byText(tolerations.map(({ key, value, effect }) => ({ key, value, effect }))),
    });
    // Kueue moves a Kubeflow SparkApplication's own selector to its roles; we add to it where it is.
    const shared =
      kind === 'SparkApplication' && last.spec.nodeSelector ? { nodeSelector: last.spec.nodeSelector } : {};
    // A real pod has its RuntimeClass's placement too, from the API server.
    const own = written.filter(
      ({ path }) => !(['Pod', 'Deployment', 'StatefulSet'].includes(kind) && at(last, path).runtimeClassName),
    );
    expect(own.map(({ path }) => shape({ ...at(last, path), ...shared }))).toEqual(own.map(shape));
  });
});
