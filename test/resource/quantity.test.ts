import { expect, test } from 'vitest';
import { canonicalSpelling, parseQuantity, UNIT } from '../../src/resource/quantity';
import { NameIndex } from '../../src/support/nearest';

test.for([
  ['1', UNIT],
  ['+1.', UNIT],
  ['.5', UNIT / 2n],
  ['100u', 100_000n],
  ['0.1n', 1n],
  ['1.5Gi', 1_610_612_736n * UNIT],
  ['8G', 8_000_000_000n * UNIT],
  ['12E-3', 12_000_000n],
  ['1E', 10n ** 18n * UNIT],
  ['1000000000Gi', 1_073_741_824_000_000_000n * UNIT],
  ['9007199254740993', 9_007_199_254_740_993n * UNIT],
  ...['', 'Gi', '4 GPUs', '1K', '1gi', '1GB', '1e', '1.2.3', '1,5', '0x10'].map((text) => [text, undefined]),
])('%j', ([text, amount]) => {
  expect(parseQuantity(text)).toBe(amount);
});

test.for(
  Object.entries({
    '16000m': '16',
    '1024Gi': '1Ti',
    '0.5': '500m',
    '1000': '1k',
    '2.25Gi': '2304Mi',
    '1500M': '1500M',
    '0Gi': '0',
    '2000E6': '2e9',
  }),
)('the server stores %s as %s', ([text, stored]) => {
  expect(canonicalSpelling(text, parseQuantity(text))).toBe(stored);
});

test('the nearest name is found among many, wherever the slip is', () => {
  const index = new NameIndex([...Array.from({ length: 5000 }, (_, number) => `queue-${number}-gpu`), 'research']);
  expect(['reserach', 'xesearch', 'queue-4242-gpv', 'unrelated'].map((name) => index.nearest(name))).toEqual([
    'research',
    'research',
    'queue-4242-gpu',
    undefined,
  ]);
});
