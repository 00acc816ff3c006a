import { VARIATIONS } from './cases/variations.js';
import { testCases } from './harness.js';

testCases(VARIATIONS);
