import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AWKWARD_STRINGS } from '../../scripts/fuzz/mutate';
import { Random } from '../../scripts/fuzz/random';
import { styledYaml } from '../../scripts/fuzz/styled-yaml';
import { TARGETS } from '../../scripts/fuzz/targets';
import { check, render } from '../../src/api';
import { flavor, jobSet, platform, podSpecOf, queued, SPOT } from '../support/build';
import { DECISIONS } from '../support/recordings';
import { onlyInserts, parseAll, toStream } from '../support/run';

const SETTINGS = { seed: 20_261_225, numRuns: 300 };
const [, ...queues] = platform();

const key = fc.constantFrom('a', 'b', 'example.com/c', 'y', '0', 'constructor');
const labels = fc.dictionary(key, fc.constantFrom('v', 'no', '1e3', '007', ''), { maxKeys: 3, noNullPrototype: true });
const annotations = fc.dictionary(key, fc.constantFrom('v', 'one\ntwo\n', ...AWKWARD_STRINGS), {
  maxKeys: 3,
  noNullPrototype: true,
});
const metadata = fc.record({ labels, annotations }, { noNullPrototype: true });
const pod = fc.record(
  {
    own: metadata,
    nodeSelector: fc.constantFrom({}, { zone: 'z' }, { pool: 'cheap' }),
    tolerations: fc.constantFrom([], [SPOT], [{ key: 'own' }]),
  },
  { requiredKeys: ['own'], noNullPrototype: true },
);

/** A JobSet whose templates share some metadata and have some of their own. */
const workload = fc
  .record({ shared: metadata, parent: fc.option(metadata), pods: fc.array(pod, { minLength: 1, maxLength: 3 }) })
  .map(({ shared, parent, pods }) => {
    const options = ({ own, ...spec }) => ({
      labels: { ...queued, ...shared.labels, ...own.labels },
      annotations: { ...shared.annotations, ...own.annotations },
      ...spec,
    });
    return structuredClone(
      jobSet(Object.fromEntries(pods.map((each, index) => [`j${index}`, options(each)])), parent ?? {}),
    );
  });
const bystander = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'notes' }, data: { text: 'one\ntwo\n' } };
const style = fc.nat().map((seed) => (items, anchors) => styledYaml(items, new Random(seed), anchors));

/** What the functions are meant to do to such a JobSet, said again in the plainest way. */
function intended(source) {
  const set = JSON.parse(JSON.stringify(source));
  const templates = set.spec.replicatedJobs.map((each) => each.template.spec.template);
  for (const map of ['labels', 'annotations']) {
    const common = Object.entries(templates[0].metadata[map]).filter(([name, value]) =>
      templates.every((each) => each.metadata[map][name] === value),
    );
    if (common.length > 0) set.metadata[map] = { ...Object.fromEntries(common), ...set.metadata[map] };
  }
  for (const { spec } of templates) {
    spec.nodeSelector = { ...spec.nodeSelector, pool: 'cheap' };
    if (!spec.tolerations?.some((each) => each.key === SPOT.key)) {
      spec.tolerations = [...(spec.tolerations ?? []), SPOT];
    }
  }
  return set;
}

test('in any style, the output holds the intended data and every item, and a second run changes nothing', () => {
  const property = fc.property(workload, style, (set, write) => {
    const { output } = render(write([...platform(), set, bystander], true));
    expect(parseAll(output)).toEqual([...platform(), intended(set), bystander]);
    expect(render(output).output).toBe(output);
  });
  fc.assert(property, SETTINGS);
});

test('bytes outside the edits are unchanged', () => {
  const property = fc.property(workload, style, fc.boolean(), (set, write, anchors) => {
    const [before, middle, after] = [platform(), [set], [bystander]].map((items) => `---\n${write(items, anchors)}\n`);
    const { output } = render(before + middle + after);
    expect([output.startsWith(before), output.endsWith(after)]).toEqual([true, true]);
    // An alias that has to be written out is the one thing that an edit removes.
    expect(onlyInserts(middle.replace(/ *\*a\d+/g, ''), output.slice(before.length, -after.length))).toBe(true);
  });
  fc.assert(property, SETTINGS);
});

test('rendering in place after a change equals rendering the changed source', () => {
  const nodeLabels = fc.dictionary(fc.constantFrom('rack', 'chip'), fc.constantFrom('1', 'b'), {
    noNullPrototype: true,
  });
  const placement = fc
    .tuple(nodeLabels, fc.subarray([SPOT, { key: 'gpu', value: 'yes' }]))
    .map(([each, tolerations]) => toStream([flavor('cheap', each, { tolerations }), ...queues]));
  const property = fc.property(
    workload,
    metadata,
    placement,
    placement,
    style,
    (set, replacement, first, second, write) => {
      const inPlace = (item, context) => parseAll(render(write([item], true), { track: true, context }).output)[0];
      const changed = (item) => {
        const copy = JSON.parse(JSON.stringify(item));
        for (const each of copy.spec.replicatedJobs) {
          each.template.spec.template.metadata = { ...replacement, labels: { ...replacement.labels, ...queued } };
        }
        podSpecOf(copy).restartPolicy = 'Never';
        return copy;
      };
      // The record itself takes `annotations: {}` over.
      fc.pre(JSON.stringify(set.metadata.annotations) !== '{}');
      expect(inPlace(changed(inPlace(set, first)), second)).toEqual(inPlace(changed(set), second));
    },
  );
  fc.assert(property, SETTINGS);
});

test('neither the order of items nor their style changes a verdict', () => {
  const shuffled = fc.constantFrom(...DECISIONS).chain(({ items, configuration }) => {
    const all = [...configuration, ...items];
    return fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length }));
  });
  const property = fc.property(shuffled, style, fc.boolean(), ([items, reordered], write, complete) => {
    const verdicts = (text) =>
      check(text, { complete }).workloads.map(({ verdict, podSets }) => ({ verdict, podSets }));
    expect(verdicts(write(reordered, true))).toEqual(verdicts(toStream(items)));
  });
  fc.assert(property, SETTINGS);
});

test.for(Object.keys(TARGETS))("the fuzzer's target %s holds on fixed seeds", (name) => {
  for (let seed = 0; seed < 400; seed++) {
    expect(() => TARGETS[name](new Random(seed), () => {}), `seed ${seed}`).not.toThrow();
  }
});
