// Guarded automata: .ga files.

parser grammar Guarded;

protocolDecl : 'protocol' NAME protocolBody;
protocolBody : '{' (systemMember | signalDecl | stateList | transition)* '}';
stateList : ('initial' | 'final') NAME (',' NAME)* ';';
transition : NAME '->' NAME ':' ('!' | '?')? step ';';

compositionDecl : 'composition' NAME compositionBody;
compositionBody
  : '{' (systemMember | signalDecl | peerBlock | channelDecl)* '}';
// The index is a name and its type, or one value for a single member.
peerBlock : 'peer' NAME ('[' expr (':' type)? ']')? protocolBody;
channelDecl
  : 'channel' endpoint '->' endpoint (':' channelOption (',' channelOption)*)? ';';
channelOption : 'lossy' | 'capacity' expr;
