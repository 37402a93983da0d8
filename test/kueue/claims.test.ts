import { expect, test } from 'vitest';
import { clusterQueue, flavor, job, localQueue, resource } from '../support/build';
import { asV1beta1, complete, configuration, outcome, validate } from './platform';

/** What the recordings of `dra.jsonl` leave out: other releases, gates, and objects that were not supplied. */

const GPU = 'example.com/gpu';
const queue = [flavor('any'), clusterQueue({ any: { cpu: 8, [GPU]: 4 } }), localQueue()];
const mapped = (featureGates, more) =>
  configuration({
    resources: { deviceClassMappings: [{ name: GPU, deviceClassNames: ['gpu'], ...more }] },
    ...(featureGates && { featureGates }),
  });
const claimTemplate = (request, devices, apiVersion = 'resource.k8s.io/v1') => ({
  apiVersion,
  kind: 'ResourceClaimTemplate',
  metadata: { name: 'gpus', namespace: 'ml' },
  spec: { spec: { devices: { requests: [{ name: 'gpu', ...request }], ...devices } } },
});
const exactly = (more) => ({ exactly: { deviceClassName: 'gpu', count: 5, ...more } });
const claiming = job({ resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpus' }] });
const deviceClass = (name, metadata) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'DeviceClass',
  metadata: { name, ...metadata },
  spec: { extendedResourceName: 'vendor.io/gpu' },
});
const extended = job({ requests: { 'vendor.io/gpu': 1 }, limits: { 'vendor.io/gpu': 1 } });

const OLD_GATE = { DynamicResourceAllocation: true };
const GATES_OFF = {
  KueueDRAIntegration: false,
  KueueDRAIntegrationExtendedResource: false,
  KueueDRAIntegrationPartitionableDevices: false,
};
const BLOCKED = 'inadmissible claim-not-supported';
const UNKNOWN = 'unknown admission-unknown';
const selectors = [{ cel: { expression: 'true' } }];
const counter = { name: 'memory', driver: 'gpu.example.com', deviceSelector: selectors[0] };

test.for([
  ['a stock 0.17 does not look at claims', '0.17', [claimTemplate(exactly())], 'admissible'],
  [
    '0.17 counts them behind its gate',
    '0.17',
    [mapped(OLD_GATE), claimTemplate(exactly())],
    'inadmissible exceeds-quota',
  ],
  ['0.17 blocks a selector', '0.17', [mapped(OLD_GATE), claimTemplate(exactly({ count: 1, selectors }))], BLOCKED],
  [
    '0.18.1 blocks constraints',
    '0.18.1',
    [mapped(), claimTemplate(exactly({ count: 1 }), { constraints: [{}] })],
    BLOCKED,
  ],
  [
    '0.18.2 takes them',
    '0.18.2',
    [mapped(), claimTemplate(exactly({ count: 1 }), { constraints: [{}] })],
    'admissible',
  ],
  [
    '0.14 charges nothing for All',
    '0.14',
    [mapped(OLD_GATE), claimTemplate(exactly({ allocationMode: 'All' }))],
    'admissible',
  ],
  [
    'with the gate off, claims are turned away',
    '0.19',
    [mapped(GATES_OFF), claimTemplate(exactly({ count: 1 }))],
    BLOCKED,
  ],
  [
    'or ignored, if that is turned off too',
    '0.19',
    [mapped({ ...GATES_OFF, KueueDRARejectWorkloadsWhenDRADisabled: false }), claimTemplate(exactly())],
    'admissible',
  ],
  [
    'counters leave the charge open',
    '0.19',
    [mapped(undefined, { sources: [{ counter }] }), claimTemplate(exactly())],
    UNKNOWN,
  ],
  [
    'v1beta1 has the fields in the request itself',
    '0.19',
    [mapped(), claimTemplate(exactly().exactly, {}, 'resource.k8s.io/v1beta1')],
    'inadmissible exceeds-quota',
  ],
] as const)('%s', ([, kueueVersion, items, expected]) => {
  const all = [...items, ...queue, claiming];
  expect(outcome(kueueVersion === '0.14' ? asV1beta1(all) : all, { ...complete, kueueVersion })).toBe(expected);
});

test.for([
  ['the Configuration', [claimTemplate(exactly()), claiming], BLOCKED],
  ['the template', [mapped(), claiming], 'inadmissible reference-not-found'],
  ['the DeviceClass of an extended resource', [mapped(), extended], 'inadmissible resource-not-covered'],
] as const)('without %s it is an error only under complete', ([, items, expected]) => {
  expect([outcome([...queue, ...items]), outcome([...queue, ...items], complete)]).toEqual([UNKNOWN, expected]);
});

test('of two classes behind one extended resource, the later counts', () => {
  const verdictWith = (older, newer) => {
    const classes = [
      deviceClass(older, { creationTimestamp: '2025-01-01T00:00:00Z' }),
      deviceClass(newer, { creationTimestamp: '2026-01-01T00:00:00Z' }),
    ];
    return validate([mapped(), ...classes, ...queue, extended], complete).verdict;
  };
  expect([verdictWith('other', 'gpu'), verdictWith('gpu', 'other')]).toEqual(['admissible', 'inadmissible']);
});

test('the error points at the claim, and names its template', () => {
  expect(validate([mapped(), claimTemplate(exactly()), ...queue, claiming]).findings).toMatchObject([
    {
      path: 'spec.template.spec.resourceClaims[0]',
      message: expect.stringContaining(`5 ${GPU} is charged for ResourceClaimTemplate "gpus"`),
    },
  ]);
});

test('a ComputeDomain stands for the template that its controller makes', () => {
  const domain = (metadata) =>
    resource(
      'resource.nvidia.com/v1beta1',
      'ComputeDomain',
      { channel: { resourceClaimTemplate: { name: 'gpus' } } },
      metadata,
    );
  const channels = mapped(undefined, { deviceClassNames: ['compute-domain-default-channel.nvidia.com'] });
  expect(validate([...queue, channels, domain(), claiming], complete)).toMatchObject({
    verdict: 'admissible',
    codes: [],
    podSets: [{ usage: { [GPU]: '1' } }],
  });
  expect(outcome([...queue, mapped(), domain(), claiming], complete)).toBe(BLOCKED);
  expect(outcome([...queue, channels, domain({ namespace: 'other' }), claiming], complete)).toBe(
    'inadmissible reference-not-found',
  );

  const unplaced = domain({ namespace: undefined });
  expect(outcome([...queue, channels, unplaced, claiming], complete)).toBe(UNKNOWN);
  expect(outcome([...queue, channels, unplaced, domain(), claiming], complete)).toBe('admissible');
});
