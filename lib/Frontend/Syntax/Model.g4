// Model programs: .model files.

parser grammar Model;

modelDecl : 'model' NAME modelBody;
modelBody
  : '{' (systemMember | signalDecl | procDecl | actionDecl | stateFunction)* '}';
procDecl : 'proc' NAME fields? block;
actionDecl
  : ('observable' | 'internal')? 'action' NAME fields? (':' type)?
    ('requires' expr)* block
  ;
stateFunction
  : ('accepting' | 'view' | 'hyperstate' | 'goal') expr (',' expr)* ';';
