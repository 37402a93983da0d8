import { describe, expect, test } from 'vitest';
import { at, checkItems, errorsOf, run } from '../support/run';
import {
  BY_VERSION,
  CLAIMS,
  comparable,
  expectedVerdict,
  hasRefusedPods,
  NEWEST,
  ON_NODES,
  predict,
  RESUBMITTED,
} from './recorded';

const complete = true;
const isAdmitted = ({ outcome }) => outcome === 'admitted';
const ADMITTED = [...NEWEST, ...CLAIMS, ...BY_VERSION].filter((each) => isAdmitted(each) && !hasRefusedPods(each));

/** Errors that Kueue's decision has no part in. */
const BESIDE_ADMISSION = ['flavors-disagree', 'queue-name-as-annotation', 'pods-not-created'];

function isAboutAdmission({ code, resource, affects }, scenario) {
  if (BESIDE_ADMISSION.includes(code) || (isAdmitted(scenario) && hasRefusedPods(scenario))) return false;
  return resource.kind === scenario.target.kind || affects !== undefined;
}

test('the recordings are all there', () => {
  expect([NEWEST.length, RESUBMITTED.length, CLAIMS.length, ON_NODES.length]).toEqual([654, 308, 53, 14]);
  expect(new Set(BY_VERSION.map(({ kueue }) => kueue))).toEqual(new Set(['v0.14.8', 'v0.16.9', 'v0.18.6', 'v0.19.2']));
});

describe.for([
  ['as first submitted', NEWEST],
  ['with placement written in', RESUBMITTED],
  ['with resource claims', CLAIMS],
  ['release by release', BY_VERSION],
])('Kueue decides as predicted, %s', ([, scenarios]) => {
  test.for(scenarios)('$kueue $id $topic', (scenario) => {
    const { verdict, podSets, findings } = predict(scenario);
    expect(verdict).toBe(expectedVerdict(scenario));
    const admitted = isAdmitted(scenario);
    expect(admitted ? comparable(podSets) : []).toEqual(admitted ? comparable(scenario.podSets) : []);
    const errors = errorsOf(findings).filter((finding) => isAboutAdmission(finding, scenario));
    expect(errors.length > 0, 'there is an error exactly if it is inadmissible').toBe(verdict === 'inadmissible');
    const podsFail = admitted && hasRefusedPods(scenario);
    expect(podsFail && errorsOf(findings).length === 0, 'pods that are never created are an error').toBe(false);
    expect(errors.filter(({ line, remedy }) => !line || !remedy)).toEqual([]);
  });
});

describe('an admitted job raises no alarm when one platform object is hidden', () => {
  test.for(ADMITTED)('$kueue $id $topic', (scenario) => {
    const { items, everything, options } = scenario;
    // Kueue admits some jobs whose pods the API server then refuses.
    const known = predict(scenario).codes.filter((code) => code === 'pods-not-created');
    const alarms = items.slice(0, -1).flatMap((hidden) => {
      const { verdict, findings } = checkItems(
        everything.filter((item) => item !== hidden),
        options,
      );
      const [error] = errorsOf(findings).filter(({ code }) => !known.includes(code));
      return verdict === 'inadmissible' || error ? [`without ${hidden.kind}: ${error?.message}`] : [];
    });
    expect(alarms).toEqual([]);
  });
});

const LEFT_ALONE = ['Deployment', 'StatefulSet', 'LeaderWorkerSet', 'AppWrapper', 'TrainJob'];
const flavorOf = ({ items }, name) =>
  items.find((item) => item.kind === 'ResourceFlavor' && item.metadata.name === name);

describe('the default changes nothing for Kueue', () => {
  test.for(ADMITTED)('$kueue $id $topic', (scenario) => {
    const before = predict(scenario);
    const { items, last, findings } = run(scenario.everything, {
      ...scenario.options,
      complete,
      functions: ['apply-flavors'],
    });
    expect(predict(scenario, items).workloads).toEqual(before.workloads);

    // A flavor that is the only one possible is written, unless a finding says why not.
    const unwritten = before.podSets.flatMap(({ name, candidates }, index) => {
      const { path } = scenario.podSets[index];
      const explained = findings.some(
        ({ code, message }) =>
          code === 'flavors-disagree' || (message.includes(`"${name}"`) && !message.includes('any of')),
      );
      // Older releases give a RayJob's default submitter no template.
      if (explained || path === undefined || LEFT_ALONE.includes(last.kind)) return [];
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
  test.for(ADMITTED)('$kueue $id $topic', (scenario) => {
    const { items } = run(scenario.everything, {
      ...scenario.options,
      complete,
      resolve: 'first',
      functions: ['apply-flavors'],
    });
    expect(comparable(predict(scenario, items).podSets)).toEqual(comparable(scenario.podSets));
  });
});

const byText = (list) => list.map((each) => JSON.stringify(each)).sort((a, b) => a.localeCompare(b));

describe('an admitted Workload gives the placement that Kueue wrote', () => {
  const comparableKinds = ADMITTED.filter(
    ({ target, workload }) => workload && !['AppWrapper', 'TrainJob', 'LeaderWorkerSet'].includes(target.kind),
  );
  test.for(comparableKinds.filter(({ checkUpdates }) => !checkUpdates))('$id $target.kind', (scenario) => {
    const { apiVersion, kind, name } = scenario.target;
    // The Workload of a CronJob or a Deployment belongs to a child, so it is handed to the parent here.
    const workload = { apiVersion: 'kueue.x-k8s.io/v1beta2', kind: 'Workload', ...scenario.workload };
    workload.metadata = { ...workload.metadata, ownerReferences: [{ apiVersion, kind, name }] };
    const { last, findings } = run([workload, ...scenario.everything], { functions: ['apply-flavors'] });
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

describe('tolerations are compared as the release compares them', () => {
  const scenarios = BY_VERSION.filter(({ topic }) => topic === 'toleration-equality');
  test.for(scenarios)('$kueue $id', ({ everything, options, podSets: [{ path, tolerations }] }) => {
    const { last } = run(everything, { ...options, complete, resolve: 'first', functions: ['apply-flavors'] });
    // Older releases repeat one that has tolerationSeconds, which a second run of ours must not.
    expect([...new Set(byText(at(last, path).tolerations))]).toEqual([...new Set(byText(tolerations))]);
  });
});

describe('the nodes supplied never change what is written', () => {
  test.for(ON_NODES)('$id $topic', ({ items }) => {
    const written = (supplied, resolve) =>
      run(supplied, { complete, fixedNodes: true, resolve, functions: ['apply-flavors'] }).last;
    const withoutNodes = items.filter(({ kind }) => kind !== 'Node' && kind !== 'DaemonSet');
    for (const resolve of ['certain', 'first']) expect(written(items, resolve)).toEqual(written(withoutNodes, resolve));
  });
});
