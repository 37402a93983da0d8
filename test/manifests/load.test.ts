import { expect, onTestFinished, test, vi } from 'vitest';
import { check, render } from '../../src/api';
import { quickRead } from '../../src/yaml/read/quick-read';
import { job, platform } from '../support/build';
import { toStream } from '../support/run';

vi.mock('../../src/yaml/read/quick-read', { spy: true });

test.for([render, check])('a resource that no function reads is parsed once', (run) => {
  onTestFinished(() => void vi.clearAllMocks());
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'bystander' } };
  expect(run(toStream([...platform(), service, job()])).ok).toBe(true);
  expect(vi.mocked(quickRead).mock.calls.filter(([text]) => text.includes('bystander'))).toHaveLength(1);
});
