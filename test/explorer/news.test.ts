import { NEWS } from './cases/news.js';
import { testCases } from './harness.js';

testCases(NEWS);
