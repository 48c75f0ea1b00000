// Regular grammars: .rg files.

parser grammar Regular;

grammarDecl : 'grammar' NAME grammarBody;
grammarBody : '{' (systemMember | signalDecl | production)* '}';
production : NAME fields? '->' sequence ('|' sequence)* ';';
sequence : ((step | group) ('*' | '+' | '?')*)+;
group : GROUP sequence ('|' sequence)* ')';
