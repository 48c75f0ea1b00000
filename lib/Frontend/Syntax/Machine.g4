// Machines: operators over steps and systems, loosest first.

parser grammar Machine;

machineDecl : 'machine' NAME fields? '{' machine '}';
machine : letTerm | parallelTerm;
letTerm : 'let' field (',' field)* 'in' machine;
parallelTerm : permutedTerm (('||' | '|?|' | '|||') permutedTerm)*;
permutedTerm : choiceTerm ('&' choiceTerm)*;
choiceTerm : sequenceTerm ('|' sequenceTerm)*;
sequenceTerm : repeatedTerm (';' repeatedTerm? | '->' repeatedTerm)*;
repeatedTerm : atomTerm ('*' | '+' | '?' | times | offers)*;
times : '{' arithmetic upperBound? '}';
upperBound : ',' arithmetic?;
offers : 'offers' '{' NAME (',' NAME)* '}';
atomTerm : '...' | '!'? (place | '(' machine ')');
