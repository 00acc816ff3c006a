import { expect, test } from 'vitest';
import { conditionsOf, observedStatus } from '../../toolkit/controller/conditions.js';

const LONG_AGO = '2020-01-01T00:00:00Z';
const stored = (type: string, status: string) => ({
  type,
  status,
  reason: 'Old',
  message: 'old',
  lastTransitionTime: LONG_AGO,
});
const finding = (type: string, holds: boolean, message = 'new') => ({ type, holds, reason: 'New', message });
const observe = (conditions, findings) =>
  observedStatus({ metadata: { generation: 3 }, status: { conditions } } as never, findings).conditions;

test('the transition time moves with the status, not with the reason or message', () => {
  expect(observe([stored('Ready', 'False')], [finding('Ready', false)])).toEqual([
    { ...stored('Ready', 'False'), reason: 'New', message: 'new', observedGeneration: 3 },
  ]);
  expect(observe([stored('Ready', 'False')], [finding('Ready', true)])[0].lastTransitionTime).not.toBe(
    LONG_AGO,
  );
});

test("Stalled goes when it no longer holds, and other people's conditions stay", () => {
  expect(
    observe([stored('Stalled', 'True'), stored('Audited', 'True')], [finding('Stalled', false)]),
  ).toEqual([stored('Audited', 'True')]);
});

test('a long message is cut to text that the server stores unchanged', () => {
  const [{ message }] = observe([], [finding('Ready', false, `x${'😀'.repeat(50_000)}`)]);
  expect([message.length, message.isWellFormed()]).toEqual([2000, true]);
});

const not = (reason: string) => ({ holds: false, reason, message: `It is ${reason}.` });
const available = { holds: true, reason: 'Available', message: '' };
const failed = (type: string, reason: string) => ({ type, message: reason, readiness: not(reason) });
const refused = { ready: available, refusal: failed('refused', 'WriteRejected') };
const deadJob = { ready: not('BackoffLimitExceeded'), hasFailed: true };

test.each([
  [{ outcome: {} }, 'Reconciled', undefined],
  [{ outcome: { ready: false } }, 'Progressing', undefined],
  [{ outcome: {}, children: { ready: not('Progressing') } }, 'Progressing', undefined],
  [{ outcome: { ready: true }, children: { ready: not('Progressing') } }, 'Reconciled', undefined],
  [{ outcome: { ready: true }, children: refused }, 'WriteRejected', undefined],
  [{ outcome: { ready: available }, children: refused }, 'WriteRejected', undefined],
  [{ outcome: { ready: not('PortUnavailable') }, children: refused }, 'PortUnavailable', undefined],
  [{ outcome: {}, children: deadJob }, 'BackoffLimitExceeded', 'BackoffLimitExceeded'],
  [{ outcome: { ready: not('Migrating') }, children: deadJob }, 'Migrating', 'BackoffLimitExceeded'],
  [{ outcome: { ready: true }, children: deadJob }, 'Reconciled', undefined],
  [{ failure: failed('terminal', 'Hopeless') }, 'Hopeless', 'Hopeless'],
  [
    { failure: failed('exception', 'ReconcileError'), children: { ready: available } },
    'ReconcileError',
    undefined,
  ],
])('ending %# gives Ready and Stalled their reasons', (ending, readyReason, stalledReason) => {
  const [ready, stalled] = conditionsOf(ending);
  expect([ready.reason, stalled.holds ? stalled.reason : undefined]).toEqual([readyReason, stalledReason]);
});
