%- The stock analysis service in WSAT's own format: the protocol of sas.ga.
Conversation {
  Schema {
    PeerList { Investor, Broker, Research },
    TypeList {
      Registration [ orderID[xsd:bool], stocks[ stockID[xsd:int]{1,3} ] ],
      Order [ orderID[xsd:bool] ],
      Stock [ orderID[xsd:bool], stockID[xsd:int] ]
    },
    MessageList {
      reginfo   { Investor -> Broker : Registration },
      ack       { Investor -> Broker : Order },
      cancel    { Investor -> Broker : Order },
      accept    { Broker -> Investor : Order },
      reject    { Broker -> Investor : Order },
      bill      { Broker -> Investor : Order },
      request   { Broker -> Research : Stock },
      terminate { Broker -> Research : Order },
      report    { Research -> Investor : Stock }
    }
  },
  GProtocol {
    States { s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12 },
    InitialState { s1 },
    FinalStates { s4 },
    TransitionRelation {
      t1 { s1 -> s2 : reginfo, Guard { true } },
      t2 { s2 -> s3 : reject, Guard { true => $reject[//orderID := $reginfo//orderID] } },
      t3 { s3 -> s4 : terminate, Guard { true => $terminate[//orderID := $reginfo//orderID] } },
      t4 { s2 -> s5 : accept, Guard { true => $accept[//orderID := $reginfo//orderID] } },
      t5 { s5 -> s6 : request, Guard { true =>
        $request[//orderID := $reginfo//orderID, //stockID := $reginfo//stockID[position() = 1]] } },
      t6 { s6 -> s7 : report, Guard { true => $report[//orderID := $request//orderID] } },
      t7 { s7 -> s8 : ack, Guard { true => $ack[//orderID := $report//orderID] } },
      t8 { s8 -> s9 : request, Guard {
        $request//stockID != $reginfo//stockID[position() = last()] =>
        $request[
          //orderID := $reginfo//orderID,
          //stockID := $reginfo//stockID[position() =
                         $reginfo//stockID[/. = $request//stockID]/position() + 1]
        ] } },
      t9 { s9 -> s10 : report, Guard { true => $report[//orderID := $request//orderID] } },
      t10 { s10 -> s8 : ack, Guard { true => $ack[//orderID := $report//orderID] } },
      t11 { s7 -> s11 : cancel, Guard { true => $cancel[//orderID := $reginfo//orderID] } },
      t12 { s10 -> s11 : cancel, Guard { true => $cancel[//orderID := $reginfo//orderID] } },
      t13 { s11 -> s12 : bill, Guard { true => $bill[//orderID := $reginfo//orderID] } },
      t14 { s8 -> s12 : bill, Guard {
        $request//stockID = $reginfo//stockID[position() = last()] =>
        $bill[//orderID := $reginfo//orderID] } },
      t15 { s12 -> s4 : terminate, Guard { true => $terminate[//orderID := $reginfo//orderID] } }
    }
  }
}
