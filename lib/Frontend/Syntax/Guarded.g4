// Guarded automata: .ga files.

parser grammar Guarded;

protocolDecl : 'protocol' NAME protocolBody;
protocolBody : '{' (systemMember | signalDecl | stateList | transition)* '}';
stateList : ('initial' | 'final') NAME (',' NAME)* ';';
transition : NAME '->' NAME ':' step ';';
